$schema: https://json-schema.org/draft/2020-12/schema
description: The config of the hdrobust pipeline. docs/experiments.md explains each key.
type: object
additionalProperties: false
required: [seed, verdicts, experiments]

$defs:
  name: &name {type: string, pattern: "^[A-Za-z][A-Za-z0-9_]*$"}
  count: &count {type: integer, minimum: 2}
  numbers: &numbers {type: array, minItems: 1, items: {type: number}}
  strings: &strings {type: [string, array], minItems: 1, items: {type: string}}
  counts: &counts {type: [integer, array], minimum: 2, minItems: 1, items: *count}
  law: &law {type: [string, array], minItems: 1, items: {type: number}}
  engine: &engine {enum: [hdrobust, statsmodels]}

  case:
    type: object
    additionalProperties: false
    properties: &settings
      "n": *counts
      replicates: *counts
      kappa:
        type: [number, array]
        exclusiveMinimum: 0
        minItems: 1
        items: {type: number, exclusiveMinimum: 0}
      errors: *strings
      entries: *law
      radii: *law
      weights: *law
      scales: *law
      joint:
        type: object
        additionalProperties: false
        minProperties: 1
        properties: {radii: *numbers, weights: *numbers, scales: *numbers, probabilities: *numbers}
      signal: *law
      correlation: {type: number, exclusiveMinimum: -1, exclusiveMaximum: 1}
      losses: *strings
      penalty: {type: string}
      intercept: {type: boolean}
      engines: {if: {type: array}, then: {minItems: 1, items: *engine}, else: *engine}
      measure:
        enum:
          - risk
          - direction
          - residuals
          - leave_one_out
          - quantile_coverage
          - intervals
          - pairs_bootstrap
          - residual_bootstrap
          - jackknife

  figure:
    type: object
    additionalProperties: false
    required: [kind]
    properties:
      kind: *name
      title: {type: string}
      panels: {enum: [model, method]}
      pairs:
        type: array
        minItems: 1
        items: {type: array, minItems: 2, maxItems: 2, items: {type: string}}
      only:
        type: object
        additionalProperties: false
        properties:
          case: {type: string}
          errors: {type: string}
          loss: {type: string}
          engine: *engine
          kappa: {type: number}

properties:
  seed: {type: integer, minimum: 0}
  verdicts:
    type: object
    additionalProperties: false
    required: [level, finite_size]
    properties:
      level: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 0.5}
      finite_size: {type: number, minimum: 0}
  limits:
    type: object
    additionalProperties: false
    properties: {"n": *count, replicates: *count, slow_replicates: *count}
  memory_gb: {type: number, exclusiveMinimum: 0}
  only: {type: array, items: *name}
  own_losses:
    type: object
    propertyNames: *name
    additionalProperties: {type: string}
  experiments:
    type: object
    propertyNames: *name
    additionalProperties:
      type: [object, "null"]
      additionalProperties: false
      properties:
        <<: *settings
        title: {type: string}
        caption: {type: string}
        cases:
          type: object
          minProperties: 1
          propertyNames: {type: string}
          additionalProperties: {$ref: "#/$defs/case"}
        figures:
          type: object
          propertyNames: *name
          additionalProperties: {$ref: "#/$defs/figure"}
