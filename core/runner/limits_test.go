package runner_test

import (
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestSilenceEndsARun(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		time.Sleep(20 * time.Minute)
		h.observe(core.AgentEvent{Output: "."})
		lastSign := time.Now()
		<-h.agent.ctx.Done()
		assert.Equal(t, time.Hour, time.Since(lastSign))
		assert.Contains(t, inEnglish(h.end().Reason), "idle_timeout")
	})
}

func TestWaitingCountsTowardNeitherLimit(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		began := time.Now()
		h.begin()
		time.Sleep(50 * time.Minute)

		call, permission := h.ask(bash("make"))
		time.Sleep(5 * time.Hour)
		go func() {
			_, _ = h.runner.CallTool(t.Context(), h.credential(), core.ToolCall{WaitChildren: &core.WaitCall{}})
		}()
		wait := h.next().Tool
		h.answer(call, core.RequestResult{Outcome: core.Allowed})
		require.True(t, (<-permission).Allowed)
		time.Sleep(3 * time.Hour)
		h.runner.HandleOrder(core.Order{Run: theRun, ToolResult: &core.ToolResult{Call: wait.Call}})

		time.Sleep(50 * time.Minute)
		h.observe(core.AgentEvent{Output: "."})
		<-h.agent.ctx.Done()
		assert.Equal(t, (5+3+2)*time.Hour, time.Since(began))
		assert.Equal(t, "it reached its time limit of 2 h (timeout)", inEnglish(h.end().Reason))
	})
}

func TestPricing(t *testing.T) {
	tokens := core.Tokens{Input: 2e6, Output: 1e6}
	prices := &core.Prices{Input: 1, Output: 4}
	billed := core.Usage{Tokens: core.Tokens{Input: 2e6}, Dollars: new(core.Dollars(3))}
	for name, c := range map[string]struct {
		prices *core.Prices
		usages []core.Usage
		want   core.Cost
	}{
		"own figure": {
			prices,
			[]core.Usage{{Tokens: tokens, Dollars: new(core.Dollars(3)), Subscription: true}},
			core.Cost{Dollars: 3, Subscription: true},
		},
		"profile": {
			prices, []core.Usage{{Tokens: tokens, Estimate: 9}}, core.Cost{Dollars: 6, Estimated: true},
		},
		"estimate":      {nil, []core.Usage{{Tokens: tokens, Estimate: 9}}, core.Cost{Dollars: 9, Estimated: true}},
		"no price":      {nil, []core.Usage{{Tokens: tokens}}, core.Cost{Unpriced: 3e6}},
		"partly billed": {nil, []core.Usage{billed, {Tokens: tokens}}, core.Cost{Dollars: 3, Unpriced: 1e6}},
		"low estimate": {
			nil, []core.Usage{billed, {Tokens: tokens, Estimate: 1}}, core.Cost{Dollars: 3, Estimated: true},
		},
		"senseless money": {
			nil,
			[]core.Usage{{Tokens: tokens, Dollars: new(core.Dollars(math.NaN()))}},
			core.Cost{Unpriced: 3e6},
		},
	} {
		withFakeAgent(t, func(t *testing.T, h *harness) {
			h.config.Agents[theAgent] = core.Profile{Prices: c.prices}
			h.begin()
			for _, usage := range c.usages {
				h.observe(core.AgentEvent{Usage: &usage})
			}
			h.stop()
			c.want.Tokens = tokens
			assert.Equal(t, c.want, h.end().Cost, name)
		})
	}
}

func TestMaxCost(t *testing.T) {
	overspend := func(h *harness) {
		h.begin(func(a *core.Assignment) { a.MaxCost = 1 })
		h.observe(core.AgentEvent{Usage: &core.Usage{Estimate: 0.9}})
		time.Sleep(time.Minute)
		require.True(h.t, h.permit(bash("ls")).Allowed)
		h.observe(core.AgentEvent{Usage: &core.Usage{Estimate: 1.1}})
	}
	withFakeAgent(t, func(t *testing.T, h *harness) {
		overspend(h)
		assert.False(t, h.permit(bash("ls")).Allowed)
		assert.Equal(t, core.FailedBudget, h.end().Failure)
	})
	withFakeAgent(t, func(t *testing.T, h *harness) {
		overspend(h)
		assert.Equal(t, "it reached its spending limit of $1.00", inEnglish(h.end().Reason))
	})
	withFakeAgent(t, func(t *testing.T, h *harness) {
		overspend(h)
		assert.Equal(t, core.RunDone, h.finish().Status, "work that is finished has not failed")
	})
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.agent.setup.EnforcesMaxCost = true
		overspend(h)
		assert.EqualValues(t, 1, h.agent.work.MaxCost)
		assert.True(t, h.permit(bash("ls")).Allowed, "it bounds itself")
	})
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.agent.setup.EnforcesMaxCost = true
		h.begin(func(a *core.Assignment) { a.MaxCost = 1 })
		h.observe(core.AgentEvent{Usage: &core.Usage{Estimate: 5}})
		time.Sleep(time.Minute)
		require.True(t, h.permit(bash("ls")).Allowed, "the agent knows its prices, and the estimate may be wrong")
		h.observe(core.AgentEvent{Usage: &core.Usage{Dollars: new(core.Dollars(0.8))}})
		assert.Equal(t, core.RunDone, h.finish().Status)
	})
}

func TestProgressIsPacedButANewSessionIsNot(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		assert.Equal(t, core.Progress{Working: true}, <-h.progress)
		h.permit(bash("ls"))
		assert.Equal(t, "ls", (<-h.progress).Activity)
		h.observe(core.AgentEvent{Session: "talk"})
		synctest.Wait()
		require.Len(t, h.progress, 1)
		assert.Equal(t, "talk", (<-h.progress).Session)

		for i := range 100 {
			h.permit(bash(fmt.Sprint("echo ", i)))
			time.Sleep(100 * time.Millisecond)
		}
		time.Sleep(time.Minute)
		require.Len(t, h.progress, 4)
		for range 3 {
			<-h.progress
		}
		assert.Equal(t, core.Progress{Session: "talk", Activity: "echo 99", Working: true}, <-h.progress)
	})
}
