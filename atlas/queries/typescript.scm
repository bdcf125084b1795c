(function_signature name: (_) @name) @function @forward
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @enum
(enum_body name: (_) @name @variant)
(enum_assignment name: (_) @name) @variant
(internal_module name: (_) @name) @module
(module name: (_) @name) @module
(method_signature name: (property_identifier) @name) @method @forward
(abstract_method_signature name: (property_identifier) @name) @method @forward
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @method
(public_field_definition name: [(property_identifier) (private_property_identifier)] @name) @field
(interface_body (property_signature name: (property_identifier) @name) @field)
(type_alias_declaration value: (object_type (property_signature name: (property_identifier) @name) @field))
(required_parameter (accessibility_modifier) pattern: (identifier) @name) @field

(import_require_clause source: (string) @import)
