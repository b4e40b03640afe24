package cards

import "github.com/veglia-bot/veglia/core/literal"

// Visible is literal.Visible.
func Visible(text string) string { return literal.Visible(text) }
