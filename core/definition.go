package core

// DefinitionID is a digest of a definition, so all the squads of a job that has not changed share one record.
type DefinitionID string

// Definition is a job as it stood in the config when a squad began. Package definition writes and reads it.
type Definition struct {
	ID  DefinitionID `json:"id"`
	Job Job          `json:"job"`
	// Zone is the name of the job's zone.
	Zone string `json:"zone"`
	// CommonAllow are the allow rules that came from the top of the config.
	CommonAllow []Rule `json:"common_allow,omitempty"`
}

var definitions = &Schema[DefinitionID, Definition]{
	Name: "definition",
	ID:   func(d Definition) DefinitionID { return d.ID },
	Key:  TextKey[DefinitionID],
}

// Definitions holds a definition for as long as SquadsWith lists a run for it.
func (tx *Tx) Definitions() Table[DefinitionID, Definition] { return definitions.In(tx) }

// SquadsWith is the index of the first runs of the squads that began with a definition.
func SquadsWith(definition DefinitionID) Index[Run] { return Index[Run]("definition/" + definition) }
