#include "base/text.hpp"

#include <algorithm>

#include <boost/locale/utf.hpp>

#include "base/check.hpp"

namespace tailwise {

bool is_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  if (bits < 0x80) return true;
  for (const auto* at = text.begin(); at != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end()))) return false;
  }
  return true;
}

std::string list_names(std::span<const std::string> names) {
  constexpr std::size_t most = 30;
  std::string text;
  for (const std::string& name : names.first(std::min(most, names.size()))) {
    text += join(text.empty() ? "" : ", ", in_quotes(name));
  }
  return names.size() > most ? join(text, " and ", names.size() - most, " more") : text;
}

}  // namespace tailwise
