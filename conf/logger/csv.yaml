# Only the run directory, which every logger writes too.
name: csv
_roles_: {name: [logger]}
