confine.owners_checkout: "{{.Part}} is in your own checkout, and the run works in a private copy"
confine.beside_copy: "a relative path does not lead from the private copy to {{.Part}}"
confine.publishes_owners:
  one: "“{{.Part}}” would publish a commit of yours that the remote does not have: {{.Commits}}"
  other: "“{{.Part}}” would publish {{.Count}} commits of yours that the remote does not have: {{.Commits}}"
confine.publishes_sensitive: "“{{.Part}}” would publish changes that you must see first, to {{.Files}}"
confine.publishes_both: "{{.Owners}}; it also changes files that you must see first: {{.Files}}"
confine.publishes_unknown: "what “{{.Part}}” would publish could not be found out: {{.Error}}"
confine.hidden_not_skipped: "Git in the private copy may take the files that are hidden from the run for changed: {{.Error}}"
