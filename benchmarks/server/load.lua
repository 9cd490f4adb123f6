-- wrk's script. It posts the lines of a file in turn. Arguments: the file, and optionally
--   ids        each request gets a random id
--   rewards    the same, and one decision in ten gets a reward, 500 decisions later
--   a number   each connection's mean pause in ms
local requests, turn, recent, sent, due = {}, 0, {}, 0, nil
local placeholder = ("#"):rep(32)

function init(arguments)
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/json"
  rewards = arguments[2] == "rewards"
  ids = rewards or arguments[2] == "ids"
  pause = tonumber(arguments[2])
  if not pause then delay = nil end
  math.randomseed(os.time())
  for body in io.lines(arguments[1]) do
    if ids then
      local text = wrk.format(nil, nil, nil, '{"id":"' .. placeholder .. '",' .. body:sub(2))
      local first, last = text:find(placeholder, 1, true)
      table.insert(requests, { text:sub(1, first - 1), text:sub(last + 1) })
    else
      table.insert(requests, wrk.format(nil, nil, nil, body))
    end
  end
end

local function hex() return bit.tohex(math.random(0, 2 ^ 31)) end

function request()
  if due then
    local path = ("%s/%s/rewards"):format(wrk.path, due)
    due = nil
    return wrk.format(nil, path, nil, ('{"value":%.2f}'):format((1 - math.random()) ^ -0.55))
  end
  turn = turn % #requests + 1
  if not ids then return requests[turn] end
  local id = hex() .. hex() .. hex() .. hex()
  sent = sent + 1
  if rewards and sent % 10 == 0 then due, recent[sent % 500] = recent[sent % 500], id end
  return requests[turn][1] .. id .. requests[turn][2]
end

function delay() return math.floor(2 * pause * math.random() + 0.5) end

function done(summary, latency)
  local errors = summary.errors
  print(('{"count":%d,"seconds":%f,"mean":%f,"p99":%f,"slowest":%f,"errors":%d}'):format(
    summary.requests, summary.duration / 1e6,
    latency.mean / 1000, latency:percentile(99) / 1000, latency.max / 1000,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
