/* Runs a Lua script ROUNDS times: calls, tables, strings, sorting, floats, errors, compiling. */
#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "local function tree(d) if d == 0 then return {} end return {tree(d - 1), tree(d - 1)} end\n"
    "for round = 1, ... do\n"
    "  assert(fib(17) == 1597 and #tree(9) == 2)\n"
    "  local numbers, words, sum = {}, {}, 0\n"
    "  for i = 1, 600 do numbers[i] = (i * 7919 + round) % 1009 end\n"
    "  table.sort(numbers, function(a, b) return a > b end)\n"
    "  for i = 1, 300 do words[i] = string.format('%d:%s', numbers[i], ('ab'):rep(i % 5)) end\n"
    "  local text = table.concat(words, ' '):gsub('%d+', function(d) return d:reverse() end)\n"
    "  for word in text:gmatch('%a+') do sum = sum + math.sqrt(#word) * math.sin(sum) end\n"
    "  for i = 1, 30 do\n"
    "    assert(not pcall(error, i))\n"
    "    assert(load('local x = ' .. i .. ' return x * (x + 1)')() == i * (i + 1))\n"
    "  end\n"
    "end\n";

int main(void)
{
    lua_State *lua = luaL_newstate();
    luaL_requiref(lua, LUA_GNAME, luaopen_base, 1);
    luaL_requiref(lua, LUA_TABLIBNAME, luaopen_table, 1);
    luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, 1);
    luaL_requiref(lua, LUA_MATHLIBNAME, luaopen_math, 1);
    if (luaL_loadstring(lua, script) == LUA_OK) {
        lua_pushinteger(lua, ROUNDS);
        if (lua_pcall(lua, 1, 0, 0) == LUA_OK)
            return 0;
    }
    puts(lua_tostring(lua, -1));
    return 1;
}
