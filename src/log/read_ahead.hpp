#pragma once

#include <cstddef>

#include "tailwise/log.hpp"

namespace tailwise {

/// `LogSource::scan`, with `visit` on a second thread while this one reads on. It still gets the
/// rows one at a time and in order. `count` is called on this thread for each row read.
void scan_ahead(const LogSource& source, const ScanOptions& options, std::size_t first,
                std::size_t last, const LogSource::Visit& visit,
                const std::function<void()>& count);

}  // namespace tailwise
