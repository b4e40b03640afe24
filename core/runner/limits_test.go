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
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		time.Sleep(20 * time.Minute)
		s.observe(core.AgentEvent{Output: "."})
		lastSign := time.Now()
		<-s.agent.ctx.Done()
		assert.Equal(t, time.Hour, time.Since(lastSign))
		assert.Contains(t, words(s.end().Reason), "idle_timeout")
	})
}

func TestWaitingCountsTowardNeitherLimit(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		began := time.Now()
		s.begin()
		time.Sleep(50 * time.Minute)

		call, permission := s.ask(bash("make"))
		time.Sleep(5 * time.Hour)
		go func() {
			_, _ = s.runner.CallTool(t.Context(), s.credential(), core.ToolCall{WaitChildren: &core.WaitCall{}})
		}()
		wait := s.next().Tool
		s.answer(call, core.RequestResult{Outcome: core.Allowed})
		require.True(t, (<-permission).Allowed)
		time.Sleep(3 * time.Hour)
		s.runner.Obey(core.Order{Run: theRun, ToolResult: &core.ToolResult{Call: wait.Call}})

		time.Sleep(50 * time.Minute)
		s.observe(core.AgentEvent{Output: "."})
		<-s.agent.ctx.Done()
		assert.Equal(t, (5+3+2)*time.Hour, time.Since(began))
		assert.Equal(t, "it reached its time limit of 2 h (timeout)", words(s.end().Reason))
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
		"own figure":      {prices, []core.Usage{{Tokens: tokens, Dollars: new(core.Dollars(3)), Subscription: true}}, core.Cost{Dollars: 3, Subscription: true}},
		"profile":         {prices, []core.Usage{{Tokens: tokens, Estimate: 9}}, core.Cost{Dollars: 6, Estimated: true}},
		"estimate":        {nil, []core.Usage{{Tokens: tokens, Estimate: 9}}, core.Cost{Dollars: 9, Estimated: true}},
		"no price":        {nil, []core.Usage{{Tokens: tokens}}, core.Cost{Unpriced: 3e6}},
		"partly billed":   {nil, []core.Usage{billed, {Tokens: tokens}}, core.Cost{Dollars: 3, Unpriced: 1e6}},
		"low estimate":    {nil, []core.Usage{billed, {Tokens: tokens, Estimate: 1}}, core.Cost{Dollars: 3, Estimated: true}},
		"senseless money": {nil, []core.Usage{{Tokens: tokens, Dollars: new(core.Dollars(math.NaN()))}}, core.Cost{Unpriced: 3e6}},
	} {
		onStage(t, func(t *testing.T, s *stage) {
			s.config.Agents[theAgent] = core.Profile{Prices: c.prices}
			s.begin()
			for _, usage := range c.usages {
				s.observe(core.AgentEvent{Usage: &usage})
			}
			s.stop()
			c.want.Tokens = tokens
			assert.Equal(t, c.want, s.end().Cost, name)
		})
	}
}

func TestMaxCost(t *testing.T) {
	overspend := func(s *stage) {
		s.begin(func(a *core.Assignment) { a.MaxCost = 1 })
		s.observe(core.AgentEvent{Usage: &core.Usage{Estimate: 0.9}})
		time.Sleep(time.Minute)
		require.True(s.t, s.permit(bash("ls")).Allowed)
		s.observe(core.AgentEvent{Usage: &core.Usage{Estimate: 1.1}})
	}
	onStage(t, func(t *testing.T, s *stage) {
		overspend(s)
		assert.False(t, s.permit(bash("ls")).Allowed)
		assert.Equal(t, core.FailedBudget, s.end().Failure)
	})
	onStage(t, func(t *testing.T, s *stage) {
		overspend(s)
		assert.Equal(t, "it reached its spending limit of $1.00", words(s.end().Reason))
	})
	onStage(t, func(t *testing.T, s *stage) {
		overspend(s)
		assert.Equal(t, core.RunDone, s.finish().Status, "work that is finished has not failed")
	})
	onStage(t, func(t *testing.T, s *stage) {
		s.agent.setup.EnforcesMaxCost = true
		overspend(s)
		assert.EqualValues(t, 1, s.agent.work.MaxCost)
		assert.True(t, s.permit(bash("ls")).Allowed, "it bounds itself")
	})
}

func TestProgressIsPacedButANewSessionIsNot(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		s.permit(bash("ls"))
		assert.Equal(t, "ls", (<-s.progress).Activity)
		s.observe(core.AgentEvent{Session: "talk"})
		synctest.Wait()
		require.Len(t, s.progress, 1)
		assert.Equal(t, "talk", (<-s.progress).Session)

		for i := range 100 {
			s.permit(bash(fmt.Sprint("echo ", i)))
			time.Sleep(100 * time.Millisecond)
		}
		time.Sleep(time.Minute)
		require.Len(t, s.progress, 4)
		for range 3 {
			<-s.progress
		}
		assert.Equal(t, core.Progress{Session: "talk", Activity: "echo 99"}, <-s.progress)
	})
}
