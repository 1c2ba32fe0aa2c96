package console_test

import (
	"testing"

	"gatewayd/internal/testenv"
)

const password = "correct horse battery"

func TestMain(m *testing.M) { testenv.Main(m) }
