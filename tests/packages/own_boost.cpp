// A program that compiles Boost.JSON for itself must still link with the library, which has its
// own.
#include <boost/json/src.hpp>
#include <tailwise/bandit.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  const std::string text = tailwise::Bandit().choose({"only"}).to_json();
  const bool ours = tailwise::Decision::from_json(text).action() == "only";
  return ours && boost::json::parse(text).is_object() ? 0 : 1;
}
