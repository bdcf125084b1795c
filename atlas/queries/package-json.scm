(document (object (pair key: (string) @_key (#eq? @_key "\"name\"") value: (string) @name @package)))
(document (object (pair
  key: (string) @_key (#any-of? @_key "\"main\"" "\"bin\"")
  value: [(string) @launch (object (pair value: (string) @launch))])))
