package process

// Below measures nothing on Windows, which has no sandbox to bound.
func Below(_, _ int) []Usage { return nil }

// DivideShared is never called, since Below gives no Usage.
func (*Usage) DivideShared() {}

// Kill is never called, since Below gives no Usage.
func (Usage) Kill() {}
