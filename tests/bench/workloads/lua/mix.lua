-- SPDX-License-Identifier: GPL-2.0
-- A mix of table, string, closure and numeric work. "train" and "ref" differ in seed and proportions.
local ref = arg[1] == "ref"
local state = ref and 977 or 13
local function random(n)
  state = (state * 1103515245 + 12345) % 2147483648
  return (state >> 8) % n + 1
end

local function trees(depth, rounds)
  local function make(d) return d == 0 and {} or { make(d - 1), make(d - 1) } end
  local function size(t) return t[1] and 1 + size(t[1]) + size(t[2]) or 1 end
  local total = 0
  for _ = 1, rounds do total = total + size(make(depth)) end
  return total
end

local function words(count)
  local parts, seen, distinct = {}, {}, 0
  for i = 1, count do
    parts[i] = string.format("%s%d", string.rep(string.char(96 + random(26)), random(4)), random(300))
  end
  local text = table.concat(parts, " "):gsub("(%a)(%d)", "%1_%2")
  for word in text:gmatch("%S+") do
    if not seen[word] then distinct = distinct + 1 end
    seen[word] = (seen[word] or 0) + 1
  end
  return distinct + #text:upper()
end

local function sorting(count)
  local rows = {}
  for i = 1, count do rows[i] = { key = random(1000000), id = i } end
  table.sort(rows, function(a, b) if a.key ~= b.key then return a.key < b.key end return a.id < b.id end)
  return rows[count // 2].key
end

local function vectors(steps)
  local V = {}
  V.__index = V
  local function new(x, y) return setmetatable({ x = x, y = y }, V) end
  V.__add = function(a, b) return new(a.x + b.x, a.y + b.y) end
  function V:length() return math.sqrt(self.x * self.x + self.y * self.y) end
  local at, far = new(0.0, 0.0), 0
  for _ = 1, steps do
    at = at + new(random(3) - 2, random(3) - 2)
    far = math.max(far, at:length())
  end
  return math.floor(far)
end

local function pipeline(count)
  local source = coroutine.wrap(function() for i = 1, count do coroutine.yield(i) end end)
  local failures = 0
  for _ = 1, count do
    if not pcall(function(v) if v % 64 == 0 then error("skip") end end, source()) then failures = failures + 1 end
  end
  return failures
end

local function sieve(limit)
  local composite, primes = {}, 0
  for i = 1, limit do composite[i] = false end
  for i = 2, limit do
    if not composite[i] then
      primes = primes + 1
      for j = i * i, limit, i do composite[j] = true end
    end
  end
  return primes
end

local sum = 0
for _ = 1, ref and 20 or 24 do
  sum = sum + trees(ref and 10 or 9, ref and 30 or 40) + words(ref and 14000 or 16000)
      + sorting(ref and 14000 or 9000) + vectors(ref and 35000 or 40000)
      + pipeline(ref and 40000 or 30000) + sieve(ref and 150000 or 200000)
end
print(sum)
