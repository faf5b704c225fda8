# The files are joined into one script and share its scope, so tsc checks their names.
root: true
extends: eslint:recommended
parserOptions: { ecmaVersion: 2020 }
env: { browser: true, es6: true }
rules:
  no-undef: off
  no-unused-vars: [error, { vars: local }]
  eqeqeq: error
  max-len: [error, 100]
  no-var: error
  prefer-const: error
  quotes: [error, double, { avoidEscape: true }]
  semi: error
  strict: [error, global]
  no-restricted-properties:
    - error
    - { property: innerHTML, message: Users' text must stay text. }
    - { property: insertAdjacentHTML, message: Users' text must stay text. }
