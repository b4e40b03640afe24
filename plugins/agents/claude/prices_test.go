package claude

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The figures of the models that exist are what Claude Code billed for a scripted model's replies.
func TestModelsArePricedByFamilyAndVersion(t *testing.T) {
	for model, want := range map[string][2]float64{
		"claude-3-5-haiku-20241022": {0.8, 0.08}, "claude-haiku-4-5-20251001": {1, 0.1},
		"claude-sonnet-4-6": {3, 0.3}, "claude-sonnet-5": {2, 0.2}, "claude-sonnet-5-6": {2, 0.1},
		"claude-opus-4-20250514": {15, 1.5}, "claude-opus-4-1@20250805": {15, 1.5}, "claude-opus-5": {5, 0.5},
		"us.anthropic.claude-opus-4-8-v1:0": {5, 0.5}, "claude-opus-5-6[1m]": {4, 0.2},
		"claude-fable-5": {10, 1}, "claude-fable-5-1": {10, 0.25}, "claude-mythos-5-2": {8, 0.2},
		"claude-opus-6": {4, 0.2}, "team-opus": {4, 0.2}, "unknown": {},
	} {
		price := priceOf(model)
		assert.Equal(t, want, [2]float64{price.input, price.cacheRead}, model)
	}
	assert.InDelta(t, 0.012, listPrice("claude-opus-5-6", usage{Input: 1000, Output: 100, Speed: "fast"}), 1e-12)
	assert.InDelta(t, 0.0066, listPrice("claude-opus-5-6", usage{Input: 1000, Output: 100, Region: "us"}), 1e-12)
}
