; React Router.
(jsx_self_closing_element
  name: (identifier) @_tag (#eq? @_tag "Route")
  attribute: (jsx_attribute . (property_identifier) @_key (#eq? @_key "path") (string) @page))
(jsx_opening_element
  name: (identifier) @_tag (#eq? @_tag "Route")
  attribute: (jsx_attribute . (property_identifier) @_key (#eq? @_key "path") (string) @page))
