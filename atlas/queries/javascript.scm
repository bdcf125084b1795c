; Shared by JavaScript, TypeScript and TSX.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
(method_definition name: [(property_identifier) (private_property_identifier) (computed_property_name) (string)] @name) @method
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator name: (identifier) @name value: (class)) @class
(variable_declarator
  name: (identifier) @name
  value: (call_expression function: (identifier) @_call (#eq? @_call "require"))) @variable @forward
(variable_declarator name: (identifier) @name) @variable
(pair
  key: [(property_identifier) (string)] @name
  value: [(arrow_function) (function_expression) (generator_function)]) @method
(assignment_expression
  left: (member_expression
    object: (member_expression object: (_) @parent property: (_) @_on (#eq? @_on "prototype"))
    property: (_) @name)) @method
(assignment_expression
  left: [(identifier) @name (member_expression property: (_) @name)]
  right: [(arrow_function) (function_expression) (generator_function)]) @function
(assignment_expression left: (member_expression property: (_) @name) right: (class)) @class @forward
(assignment_expression left: (member_expression object: (this) property: (_) @name)) @field
(assignment_expression
  left: (member_expression
    object: (_) @_on (#any-of? @_on "exports" "module.exports")
    property: (_) @name)) @variable @forward
(assignment_expression
  left: (member_expression object: (identifier) @parent property: (_) @name)
  right: (object)) @variable
(pair key: (property_identifier) @name value: (object)) @variable
(function_expression name: (_) @name) @function
(generator_function name: (_) @name) @function
(export_specifier alias: (identifier) @name) @variable @forward
(arrow_function body: (_) @body)
(function_expression body: (_) @body)

(import_statement source: (string) @import)
(export_statement source: (string) @import)
(call_expression
  function: [(import) (identifier)] @_call (#any-of? @_call "require" "import")
  arguments: (arguments . (string) @import))

; Express, Fastify, Koa and Hono: a path, then a handler. Then NestJS.
(call_expression
  function: (member_expression object: (_) @_on property: (_) @verb)
  (#not-any-of? @_on "axios" "http" "this.http" "client" "this.client" "$" "request" "cy")
  (#any-of? @verb "get" "post" "put" "patch" "delete" "head" "options" "all" "use")
  arguments: (arguments
    . (string) @route
    [(arrow_function) (function_expression) (identifier) (member_expression) (call_expression) (array)]))
(call_expression
  function: (member_expression property: (_) @_call (#eq? @_call "route"))
  arguments: (arguments . [
    (string) @route
    (object (pair key: (_) @_key (#any-of? @_key "url" "path") value: (string) @route))]))
(decorator (call_expression
  function: (identifier) @verb (#any-of? @verb "Get" "Post" "Put" "Patch" "Delete" "Head" "Options" "All")
  arguments: (arguments . (string) @route.relative)))
(decorator (call_expression
  function: (identifier) @verb @route.inherited
  (#any-of? @verb "Get" "Post" "Put" "Patch" "Delete" "Head" "Options" "All")))
(export_statement
  decorator: (decorator (call_expression
    function: (identifier) @_call (#eq? @_call "Controller")
    arguments: (arguments . (string) @prefix)))) @mount
(class_declaration
  decorator: (decorator (call_expression
    function: (identifier) @_call (#eq? @_call "Controller")
    arguments: (arguments . (string) @prefix)))) @mount
