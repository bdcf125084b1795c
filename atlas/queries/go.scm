(package_clause (package_identifier) @name) @module @forward
(function_declaration name: (identifier) @name @entry (#eq? @name "main")) @function
(function_declaration name: (identifier) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @parent))
  name: (field_identifier) @name) @method
(method_elem name: (field_identifier) @name) @method @forward
(type_spec name: (type_identifier) @name type: (struct_type)) @struct
(type_spec name: (type_identifier) @name type: (interface_type)) @interface
(type_spec name: (type_identifier) @name) @type
(type_alias name: (type_identifier) @name) @type
(field_declaration name: (field_identifier) @name) @field
(const_spec name: (identifier) @name) @constant
(var_spec name: (identifier) @name) @variable

(import_spec path: (_) @import)

; net/http, Gin, Echo, Chi, Fiber and Gorilla: a path, then a handler.
(call_expression
  function: (selector_expression field: (_) @verb)
  (#any-of? @verb
    "Handle" "HandleFunc" "Any" "Route" "Mount"
    "GET" "POST" "PUT" "PATCH" "DELETE" "HEAD" "OPTIONS"
    "Get" "Post" "Put" "Patch" "Delete" "Head" "Options")
  arguments: (argument_list
    . [(interpreted_string_literal) (raw_string_literal)] @route
    [(func_literal) (identifier) (selector_expression) (call_expression) (unary_expression)]))
