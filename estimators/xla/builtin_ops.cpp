// The figures of XLA's op table of 2023 (see NOTICE).

#include "xla/op_table.hpp"

#include <array>

namespace vcost::xla {
namespace {

/// One opcode on one architecture: its cycles by type, or 0 where it was not measured.
template <std::size_t Types> struct Line {
  std::string_view device;
  std::string_view opcode;
  std::array<std::uint16_t, Types> cycles;
};

constexpr std::array kIntegerColumns{"s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64"};
constexpr std::array kFloatingColumns{"f16", "f32", "f64", "c64", "c128"};

// clang-format off
constexpr auto kIntegerLines = std::to_array<Line<8>>({
    //                                   s8  s16  s32   s64   u8  u16  u32   u64
    {"sm_60", "add",                   {  2,   2,   2,    2,   2,   2,   2,    2}},
    {"sm_60", "divide",                {426, 420, 444, 1018, 299, 307, 189,  888}},
    {"sm_60", "multiply",              {  5,   5,  14,   82,   5,   5,  14,   79}},
    {"sm_60", "power",                 {216, 216, 417, 1569, 213, 216, 420, 1548}},
    {"sm_70", "add",                   {  0,   0,   0,    3,   0,   0,   0,    3}},
    {"sm_70", "divide",                {336, 345, 287,  685, 293, 293, 113,  599}},
    {"sm_70", "multiply",              {  9,   9,   3,   12,   9,   9,   3,   12}},
    {"sm_70", "power",                 {189, 183, 104,  376, 189, 183, 104,  376}},
    {"sm_75", "divide",                {360, 357, 296,  979, 293, 290, 118,  812}},
    {"sm_75", "power",                 {336, 339,   0,  495, 334, 336,   0,  515}},
    {"sm_80", "divide",                {417, 468,   0, 1094, 420, 391,   0,  908}},
    {"sm_80", "power",                 {  0,   0,   0,    0, 417, 454,   0,  744}},
    {"sm_86", "divide",                {370, 367, 306,  918, 306, 302, 115,  838}},
    {"sm_86", "power",                 {392, 396,   0,  601, 388, 399,   0,  604}},
    {"sm_90", "divide",                {356, 364, 297,  685, 300, 304, 122,  629}},
    {"sm_90", "multiply",              {  7,   7,   3,   11,   7,   7,   3,   11}},
    {"sm_90", "power",                 {122, 122,  71,  253, 122, 126,  71,  253}},
});

constexpr auto kFloatingLines = std::to_array<Line<5>>({
    //                                   f16   f32   f64    c64   c128
    {"sm_60", "add",                   {  11,   11,   14,    20,    20}},
    {"sm_60", "atan2",                 { 675,  663, 1169, 16282, 22278}},
    {"sm_60", "cbrt",                  { 233,  213,  645,     0,     0}},
    {"sm_60", "cosine",                { 532,  494, 1427,  1128,  4302}},
    {"sm_60", "divide",                {  68,   35,  565,   760,  3194}},
    {"sm_60", "exponential",           { 142,  109,  405,  1021,  3665}},
    {"sm_60", "exponential-minus-one", { 364,  337,  544,   991,  3656}},
    {"sm_60", "log",                   { 325,  284,  441,  1107,  2057}},
    {"sm_60", "log-plus-one",          { 373,  328,  784,   994,  1806}},
    {"sm_60", "multiply",              {  11,   11,   14,    65,    65}},
    {"sm_60", "power",                 {1012,  988, 2682,  8335, 17893}},
    {"sm_60", "rsqrt",                 { 100,   71,  355,  2158,  6135}},
    {"sm_60", "sine",                  { 497,  473, 1640,  1139,  4169}},
    {"sm_60", "sqrt",                  { 100,   71,  417,  2934,  8595}},
    {"sm_60", "subtract",              {  11,   11,   14,    20,    20}},
    {"sm_60", "tanh",                  { 458,  426,  473,  1883,  5294}},
    {"sm_70", "add",                   {   9,    6,   15,    12,    15}},
    {"sm_70", "atan2",                 { 449,  406,  973,  8151, 15355}},
    {"sm_70", "cbrt",                  { 226,  189,  599,     0,     0}},
    {"sm_70", "cosine",                { 425,  373,  624,   780,  1808}},
    {"sm_70", "divide",                {  73,   21,  501,   480,  2423}},
    {"sm_70", "exponential",           { 128,   79,  358,   722,  1487}},
    {"sm_70", "exponential-minus-one", { 241,  205,  410,   703,  1334}},
    {"sm_70", "log",                   { 232,  180,  318,   758,  1805}},
    {"sm_70", "log-plus-one",          { 266,  217,  633,   654,  1618}},
    {"sm_70", "multiply",              {   9,    6,   15,    42,    45}},
    {"sm_70", "power",                 { 709,  673, 2099,  8105,  9810}},
    {"sm_70", "rsqrt",                 { 122,   76,  263,  3261,  7261}},
    {"sm_70", "sine",                  { 425,  373,  618,   789,  2013}},
    {"sm_70", "sqrt",                  { 122,   76,  324,  6282,  8237}},
    {"sm_70", "subtract",              {   9,    6,   15,    12,    15}},
    {"sm_70", "tanh",                  { 284,  269,  406,  1924,  6343}},
    {"sm_75", "add",                   {   0,    0,   95,     0,    95}},
    {"sm_75", "atan2",                 { 414,  414, 3744,  4847, 38206}},
    {"sm_75", "cbrt",                  { 792,  783, 6494,     0,     0}},
    {"sm_75", "cosine",                { 815,  737, 1800,  1702,  6474}},
    {"sm_75", "divide",                {  74,    0, 1915,     0,  8040}},
    {"sm_75", "exponential",           { 132,   83, 1630,  1503,  4962}},
    {"sm_75", "exponential-minus-one", { 342,  319, 1929,  1474,  4037}},
    {"sm_75", "log",                   { 239,  201,  596,   835,  7286}},
    {"sm_75", "log-plus-one",          { 239,  218, 1774,   737,  6848}},
    {"sm_75", "logistic",              { 262,  181, 2430,     0,     0}},
    {"sm_75", "multiply",              {   0,    0,   95,     0,   273}},
    {"sm_75", "power",                 {1120, 1085, 5538,  3219, 18550}},
    {"sm_75", "rsqrt",                 { 126,   74,  705,  2232, 10748}},
    {"sm_75", "sine",                  { 794,  717, 1805,  1632,  5391}},
    {"sm_75", "sqrt",                  { 123,   74,  984,  2989, 15981}},
    {"sm_75", "subtract",              {   0,    0,   95,     0,    97}},
    {"sm_75", "tanh",                  { 175,  167, 1535,  2263,  9653}},
    {"sm_80", "atan2",                 {   0,    0, 1080,  6618, 13564}},
    {"sm_80", "cbrt",                  {1195,    0, 1638,     0,     0}},
    {"sm_80", "cosine",                {   0,    0,    0,     0,  2309}},
    {"sm_80", "divide",                {   0,    0,  831,     0,  3037}},
    {"sm_80", "exponential-minus-one", {   0,    0,  572,     0,     0}},
    {"sm_80", "log",                   { 321,  259,  699,  1037,  2371}},
    {"sm_80", "log-plus-one",          { 346,    0, 1223,  1029,  2405}},
    {"sm_80", "power",                 {   0, 1221, 1861,  4131,  6054}},
    {"sm_80", "rsqrt",                 {   0,    0,  329,     0,  3945}},
    {"sm_80", "sine",                  {   0,    0,  597,     0,  2284}},
    {"sm_80", "sqrt",                  { 124,    0,  397,     0,  5304}},
    {"sm_80", "tanh",                  { 499,  504,  733,     0,  3618}},
    {"sm_86", "add",                   {   0,    0,   97,     0,    97}},
    {"sm_86", "atan2",                 { 482,  486, 3747,  5353, 39027}},
    {"sm_86", "cbrt",                  { 925,  867, 6339,     0,     0}},
    {"sm_86", "cosine",                { 691,  662, 1717,     0,  6613}},
    {"sm_86", "divide",                {   0,    0, 2016,   687,  7941}},
    {"sm_86", "exponential",           { 108,   86, 1652,  1360,  4028}},
    {"sm_86", "exponential-minus-one", { 396,  381, 1900,  1400,  4161}},
    {"sm_86", "log",                   { 266,  244,  608,   950,  7599}},
    {"sm_86", "log-plus-one",          { 284,  262, 2073,   842,  6962}},
    {"sm_86", "logistic",              { 226,  176, 2412,     0,     0}},
    {"sm_86", "multiply",              {   0,    0,   97,     0,   270}},
    {"sm_86", "power",                 { 975,  925, 5511,  3351, 18205}},
    {"sm_86", "rsqrt",                 {  97,   75,  698,  2383, 11318}},
    {"sm_86", "sine",                  {   0,  662, 1789,     0,  5878}},
    {"sm_86", "sqrt",                  {  97,   75,  986,  3193, 15606}},
    {"sm_86", "subtract",              {   0,    0,   97,     0,    97}},
    {"sm_86", "tanh",                  { 212,  190, 1609,     0,  9939}},
    {"sm_90", "add",                   {   7,    7,   15,     7,    15}},
    {"sm_90", "atan2",                 { 451,  431,  930,  6462, 13131}},
    {"sm_90", "cbrt",                  { 201,  178,  586,     0,     0}},
    {"sm_90", "cosine",                { 997,  978,  558,  2415,  1750}},
    {"sm_90", "divide",                {  43,   19,  526,   498,  2280}},
    {"sm_90", "exponential",           { 102,   79,  376,   641,  1342}},
    {"sm_90", "exponential-minus-one", { 217,  190,  712,  2055,  1275}},
    {"sm_90", "log",                   { 182,  166,  815,   756,  2455}},
    {"sm_90", "log-plus-one",          { 245,  229, 1259,   633,  2403}},
    {"sm_90", "multiply",              {   7,    3,   15,    79,    39}},
    {"sm_90", "power",                 { 526,  510, 2205,  5532,  8363}},
    {"sm_90", "rsqrt",                 {  95,   75,  277,  3148,  5500}},
    {"sm_90", "sine",                  { 993,  958,  554,  2324,  1999}},
    {"sm_90", "sqrt",                  {  95,   75,  332,  4344,  6636}},
    {"sm_90", "subtract",              {   7,    7,   15,     7,    15}},
    {"sm_90", "tanh",                  { 502,  467,  431,  2379,  4613}},
});
// clang-format on

void appendLines(std::vector<OpRow>& rows, const auto& lines, const auto& columns) {
  for (const auto& line : lines) {
    for (std::size_t i = 0; i != columns.size(); ++i) {
      if (line.cycles[i] != 0) {
        rows.push_back(
            {std::string(line.device), std::string(line.opcode), columns[i], line.cycles[i]});
      }
    }
  }
}

} // namespace

std::vector<OpRow> builtinOpRows() {
  std::vector<OpRow> rows;
  appendLines(rows, kIntegerLines, kIntegerColumns);
  appendLines(rows, kFloatingLines, kFloatingColumns);
  return rows;
}

} // namespace vcost::xla
