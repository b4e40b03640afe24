package acp

import (
	protocol "github.com/coder/acp-go-sdk"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// spending adds up the usage that an agent sends. Token counts come only at the end of a turn, so until then
// each new size of the context counts as the input of one call to the model.
type spending struct {
	model   string
	resumed bool

	tokens sdk.Tokens
	// estimatedInput is that estimate for the turn in progress, and contextSize the last size seen.
	estimatedInput, contextSize int64
	// dollars is the agent's figure for the whole session. before is the part of it that earlier runs had
	// spent.
	dollars, before *float64
}

func (s *spending) record(update protocol.SessionUsageUpdate, inTurn bool) {
	if inTurn && update.Used != s.contextSize {
		s.estimatedInput += update.Used
	}
	s.contextSize = update.Used
	switch {
	case update.Cost == nil || update.Cost.Currency != "USD":
	case s.resumed && !inTurn && s.dollars == nil:
		s.before = &update.Cost.Amount
	default:
		s.dollars = &update.Cost.Amount
	}
}

func (s *spending) endTurn(used *protocol.Usage) {
	if used == nil {
		used = &protocol.Usage{InputTokens: s.estimatedInput}
	}
	s.estimatedInput = 0
	input, cached := used.InputTokens, count(used.CachedReadTokens)
	if cached <= input && used.TotalTokens < input+cached+used.OutputTokens {
		// This agent counts cached tokens as input too.
		input -= cached
	}
	s.tokens.Input += input + count(used.CachedWriteTokens)
	s.tokens.CachedInput += cached
	s.tokens.Output += used.OutputTokens
}

func count(optional *int64) int64 {
	if optional == nil {
		return 0
	}
	return *optional
}

// usage is nil while nothing is known.
func (s *spending) usage() *sdk.Usage {
	usage := &sdk.Usage{Tokens: s.tokens}
	usage.Tokens.Input += s.estimatedInput
	switch {
	case s.dollars != nil && !s.resumed:
		usage.Dollars = s.dollars
	case s.dollars != nil && s.before != nil:
		usage.Dollars = new(*s.dollars - *s.before)
	}
	if usage.Dollars == nil && usage.Tokens == (sdk.Tokens{}) {
		return nil
	}
	if s.model != "" {
		usage.Models = []string{s.model}
	}
	return usage
}
