(namespace_declaration name: (_) @name) @module
(file_scoped_namespace_declaration name: (_) @name) @module
(class_declaration name: (identifier) @name) @class
(record_declaration name: (identifier) @name) @class
(record_declaration (parameter_list (parameter name: (identifier) @name) @field))
(struct_declaration name: (identifier) @name) @struct
(interface_declaration name: (identifier) @name) @interface
(enum_declaration name: (identifier) @name) @enum
(enum_member_declaration name: (identifier) @name) @variant
(delegate_declaration name: (identifier) @name) @type
(method_declaration name: (identifier) @name @entry (#eq? @name "Main")) @method
(method_declaration name: (identifier) @name body: (_)) @method
(method_declaration name: (identifier) @name) @method @forward
(local_function_statement name: (identifier) @name) @function
(constructor_declaration name: (identifier) @name) @constructor
(destructor_declaration name: (identifier) @name) @constructor
(property_declaration name: (identifier) @name) @field
(event_declaration name: (identifier) @name) @field
(field_declaration (variable_declaration (variable_declarator name: (identifier) @name))) @field
(event_field_declaration (variable_declaration (variable_declarator name: (identifier) @name))) @field

(using_directive name: (identifier) @name) @type @forward
(using_directive [(identifier) (qualified_name)] @import)
(compilation_unit (global_statement) @entry)

; ASP.NET controllers, then minimal APIs.
(class_declaration (attribute_list (attribute
  name: (identifier) @_on (#eq? @_on "Route")
  (attribute_argument_list . (attribute_argument (string_literal) @prefix))))) @mount
(method_declaration (attribute_list (attribute
  name: (identifier) @verb (#any-of? @verb "Route" "HttpGet" "HttpPost" "HttpPut" "HttpPatch" "HttpDelete")
  (attribute_argument_list . (attribute_argument (string_literal) @route.relative)))))
(method_declaration (attribute_list (attribute
  name: (identifier) @verb @route.inherited
  (#any-of? @verb "HttpGet" "HttpPost" "HttpPut" "HttpPatch" "HttpDelete"))))
(invocation_expression
  function: (member_access_expression name: (identifier) @verb)
  (#any-of? @verb "Map" "MapGet" "MapPost" "MapPut" "MapPatch" "MapDelete")
  arguments: (argument_list . (argument (string_literal) @route)))
