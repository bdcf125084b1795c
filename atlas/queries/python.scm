(class_definition name: (identifier) @name) @class
(function_definition name: (identifier) @name) @function
(type_alias_statement left: (type [(identifier) @name (generic_type . (identifier) @name)])) @type
(assignment left: (identifier) @name right: (lambda)) @function
(assignment left: [(identifier) @name (pattern_list (identifier) @name)]) @variable
(assignment left: (attribute object: (identifier) @_on (#eq? @_on "self") attribute: (_) @name)) @field

(import_statement name: [(dotted_name) @import (aliased_import name: (_) @import)])
(import_from_statement
  module_name: (_) @import
  name: [(dotted_name) @member (aliased_import name: (_) @member)])
(import_from_statement module_name: (_) @import (wildcard_import))

(if_statement condition: (comparison_operator . (identifier) @entry (#eq? @entry "__name__") "=="))

; Flask, FastAPI and their kin, then Django.
(decorator (call
  function: (attribute attribute: (_) @verb)
  (#any-of? @verb "route" "api_route" "websocket" "get" "post" "put" "patch" "delete" "head" "options")
  arguments: (argument_list . (string) @route)))
(call
  function: (attribute attribute: (_) @_call (#any-of? @_call "add_url_rule" "add_api_route" "add_route"))
  arguments: (argument_list . (string) @route))
(list (call
  function: (identifier) @_call (#any-of? @_call "path" "re_path" "Route")
  arguments: (argument_list . (string) @route.relative)))
