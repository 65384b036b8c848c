-- Uses Faultlens on grades.py as a user would, and prints what was seen as JSON.
local seen = { visited = {}, ranked = {}, actions = {} }

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), "Never happened: " .. what)
  return condition()
end

local function mark_on(line)
  return vim.diagnostic.get(0, { lnum = line - 1 })[1]
end

vim.cmd("filetype on")
vim.cmd.edit("grades.py")
local client = wait_for("attaching", function()
  return vim.lsp.get_clients({ name = "faultlens", bufnr = 0 })[1]
end)
seen.encoding = client.offset_encoding

local function is_idle()
  for _, request in pairs(client.requests) do
    if request.method == "workspace/executeCommand" then
      return false
    end
  end
  return true
end

local function press(keys)
  vim.api.nvim_feedkeys(keys, "x", false)
  wait_for(keys, is_idle)
end

press("\\F")
local mark = assert(mark_on(5), "The fault has no mark")
seen.underlined = vim.api.nvim_buf_get_text(0, 4, mark.col, 4, mark.end_col, {})[1]
seen.lens = wait_for("a lens", function()
  return vim.lsp.codelens.get({ bufnr = 0 })[1]
end).lens.command.title

for _, diagnostic in ipairs(vim.diagnostic.get(0)) do
  seen.ranked[diagnostic.user_data.lsp.data.rank] = diagnostic.lnum + 1
  press("]u")
  table.insert(seen.visited, vim.fn.line("."))
end

vim.api.nvim_win_set_cursor(0, { 5, 9 })
local at = vim.lsp.util.make_position_params(0, client.offset_encoding)
seen.hover = client:request_sync("textDocument/hover", at, 10000).result.contents.value
vim.ui.select = function(items)
  seen.actions = vim.tbl_map(function(item)
    return item.action.title
  end, items)
end
press("gra")
wait_for("code actions", function()
  return #seen.actions > 0
end)

vim.api.nvim_buf_set_lines(0, 0, 0, false, { "# ünsaved" })
seen.line_after_insertion = wait_for("the mark moving", function()
  local moved = mark_on(6)
  return moved and moved.user_data.lsp.range.start.line == 5 and moved
end).lnum + 1

vim.api.nvim_buf_set_lines(0, 5, 6, false, { '        return "B"' })
vim.cmd("silent write")
press("\\F")
assert(#vim.diagnostic.get(0) == 0, "Marks are left although all tests pass")

io.write(vim.json.encode(seen))
client:stop()
wait_for("the server's end", function()
  return client:is_stopped()
end)
