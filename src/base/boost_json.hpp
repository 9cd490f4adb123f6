// Boost.JSON, under another name for the linker. The library compiles its source, and so may a
// program that uses the library, perhaps from another release. Include it only through this file.
#pragma once

#define json tailwise_json
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#ifdef TAILWISE_JSON_SOURCE
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>
#endif
#undef json

namespace boost {
namespace json = tailwise_json;  // NOLINT(misc-unused-alias-decls)
}  // namespace boost
