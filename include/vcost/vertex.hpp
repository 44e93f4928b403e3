#pragma once

#include "vcost/detail/query.hpp"
#include "vcost/estimate.hpp"
#include "vcost/field_spec.hpp"
#include "vcost/value.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace vcost {

/// The vertex under estimation, as its estimator sees it. It is valid only during that call.
/// Reading a field that is missing or of another shape throws BadField.
class Vertex {
public:
  Vertex(const Vertex&) = delete;
  Vertex& operator=(const Vertex&) = delete;
  ~Vertex() = default;

  /// The canonical name, and its template arguments.
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] const Arguments& arguments() const;

  /// Whether the field has a value, given or by default.
  [[nodiscard]] bool has(FieldKey key) const {
    if (query_->mayHave(detail::hashOf(key))) [[unlikely]] {
      return value(key).kind() != Kind::Absent;
    }
    return false;
  }

  /// A scalar's value or an edge's size.
  [[nodiscard]] Count number(FieldKey key) const {
    const ValueView& found = value(key);
    if (found.kind() != Kind::Unsigned) {
      throwMisread(key.name(), FieldKind::Number);
    }
    return found.size();
  }
  /// A number itself, or the length of a list.
  [[nodiscard]] Count size(FieldKey key) const {
    const ValueView& found = value(key);
    if (found.kind() != Kind::Unsigned && found.kind() != Kind::List &&
        found.kind() != Kind::Rows) {
      throwMisread(key.name(), FieldKind::Extent);
    }
    return found.size();
  }
  [[nodiscard]] List list(FieldKey key) const {
    const ValueView& found = value(key);
    if (found.kind() != Kind::List) {
      checkAs(key.name(), FieldKind::List);
    }
    return found.list();
  }
  [[nodiscard]] Rows rows(FieldKey key) const {
    const ValueView& found = value(key);
    if (found.kind() != Kind::Rows) {
      checkAs(key.name(), FieldKind::Rows);
    }
    return found.rows();
  }
  [[nodiscard]] std::int64_t signedNumber(FieldKey key) const;
  [[nodiscard]] double real(FieldKey key) const;
  [[nodiscard]] bool boolean(FieldKey key) const {
    const ValueView& found = value(key);
    if (found.kind() != Kind::Boolean) {
      checkAs(key.name(), FieldKind::Boolean);
    }
    return found.size() != 0;
  }

  /// The field in whatever shape it has; Absent if it has no value.
  [[nodiscard]] const ValueView& value(FieldKey key) const {
    return query_->value(detail::hashOf(key));
  }

  /// The pointer layout at a level of nesting; OnePtr by default.
  [[nodiscard]] Layout layout(FieldKey key, std::size_t level = 0) const {
    return value(key).layouts()[level];
  }
  /// The layout of a vector list; DeltaNElements by default.
  [[nodiscard]] Layout listLayout(FieldKey key) const {
    return layout(key) == Layout::DeltaN ? Layout::DeltaN : Layout::DeltaNElements;
  }

  /// Throws BadField. The message reads "field 'name' " followed by `problem`.
  [[noreturn, gnu::cold]] void reject(std::string_view field, std::string_view problem) const;
  /// Rejects `field` unless `holds`.
  void require(bool holds, std::string_view field, std::string_view problem) const {
    if (!holds) {
      reject(field, problem);
    }
  }

  /// Says that the query is well formed, but that this machine cannot run it. Return the result.
  /// A column call marks the candidate and goes on. Any other call throws DoesNotFit, with
  /// `problem` as its message: a text, or a function that makes one and is called only then.
  template <typename Problem>
  [[nodiscard]] Estimate infeasible(std::string_view field, const Problem& problem) const {
    if (query_->frame->metInfeasible == nullptr) {
      if constexpr (std::is_invocable_v<const Problem&>) {
        throwInfeasible(field, textOf(problem));
      } else {
        throwInfeasible(field, problem);
      }
    }
    *query_->frame->metInfeasible = true;
    isInfeasible_ = true;
    return {};
  }

  /// Null unless this is the first of many candidates of a column call. The estimator may then
  /// answer them all there, besides returning this one's estimate.
  [[nodiscard]] ColumnBlock* block() const noexcept { return query_->frame->block; }

  /// Where to put reasons; null unless the query asked for them.
  [[nodiscard]] Explanation* explanation() const noexcept { return query_->explanation; }
  /// Where to say how the cycles divide; null unless a network asks.
  [[nodiscard]] Parts* parts() const noexcept { return query_->parts; }
  /// Records a part of the cycles in the explanation, if there is one, and returns it.
  [[nodiscard]] Count part(std::string_view label, Count cycles) const {
    if (explanation() != nullptr) [[unlikely]] {
      recordPart(label, cycles);
    }
    return cycles;
  }

  /// In an override: what the estimator it replaces gives for this vertex.
  [[nodiscard]] Result replaced(const Target& target) const;

private:
  friend class Estimator;
  using Kind = ValueView::Kind;

  explicit Vertex(const detail::Query& query) : query_(&query) {}

  void checkAs(std::string_view field, FieldKind kind) const;
  [[noreturn, gnu::cold]] void throwMisread(std::string_view field, FieldKind kind) const;
  [[noreturn, gnu::cold]] static void throwInfeasible(std::string_view field,
                                                      std::string_view problem);
  /// Keeps the formatting out of an estimator's flattened call.
  template <typename Make>
  [[gnu::cold, gnu::noinline]] static std::string textOf(const Make& make) {
    return std::string(make());
  }
  [[gnu::cold]] void recordPart(std::string_view label, Count cycles) const;
  /// Rethrows the current exception as an Error that names this vertex.
  [[noreturn, gnu::cold]] void rethrow() const;

  const detail::Query* query_;
  mutable bool replacedDoubts_ = false;
  mutable bool isInfeasible_ = false;
};

} // namespace vcost
