(class name: [(constant) @name (scope_resolution scope: (_) @parent name: (_) @name) (scope_resolution !scope name: (_) @name)]) @class
(module name: [(constant) @name (scope_resolution scope: (_) @parent name: (_) @name)]) @module
(method name: (_) @name) @method
(singleton_method name: (_) @name) @method
(alias name: (_) @name) @method
(assignment left: (constant) @name) @constant
(call
  method: (identifier) @_call (#any-of? @_call "attr_reader" "attr_writer" "attr_accessor")
  arguments: (argument_list (simple_symbol) @name @field))
(call
  method: (identifier) @_call (#any-of? @_call "alias_method" "define_method" "scope")
  arguments: (argument_list . (simple_symbol) @name @method))

(call
  method: (identifier) @_call (#any-of? @_call "require" "require_relative")
  arguments: (argument_list . (string) @import))
(binary left: (_) @entry (#eq? @entry "__FILE__") "==")

; Sinatra, then Rails.
(call
  !receiver
  method: (identifier) @verb (#any-of? @verb "get" "post" "put" "patch" "delete")
  arguments: (argument_list . (string) @route)
  block: (_))
(call
  !receiver
  method: (identifier) @verb (#any-of? @verb "get" "post" "put" "patch" "delete" "match")
  arguments: [
    (argument_list . (string) @route.relative (pair key: (_) @_key (#any-of? @_key "to" "action")))
    (argument_list . (pair key: (string) @route.relative))])
(call
  !receiver
  method: (identifier) @_call (#any-of? @_call "resources" "resource")
  arguments: (argument_list . (simple_symbol) @route.relative))
(call
  !receiver
  method: (identifier) @_call (#eq? @_call "namespace")
  arguments: (argument_list . (simple_symbol) @prefix)
  block: (_) @mount)
