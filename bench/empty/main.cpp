// What any C++ program pays to start: the baseline of the start-up benchmark.

#include <iostream>

int main() { std::cout << std::flush; }
