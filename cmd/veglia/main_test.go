package main

import (
	"testing"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
)

func TestMain(m *testing.M) { nighttest.Main(m, main) }
