(table
  . [(bare_key) (dotted_key)] @_table (#any-of? @_table "package" "project" "tool.poetry")
  (pair . (bare_key) @_key (#eq? @_key "name") (string) @name @package))
(table
  . (dotted_key) @_table (#any-of? @_table "project.scripts" "tool.poetry.scripts")
  (pair (string) @launch))
