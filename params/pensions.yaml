# yaml-language-server: $schema=schema.json
objective: Do households save more when their employer offers a pension plan?
data: {example: pensions}
task: policy
target: assets
policy: {action: eligible}
columns: {ignore: [takes_part]}  # only the eligible can take part, so the action changes it
evaluation: {by: [income]}
modeling: {effort: quick}
