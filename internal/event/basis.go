package event

// A Basis is what a harness says about a Usage event that affects its price.
type Basis struct {
	// Model used the tokens. It is empty for the run's own model.
	Model string `json:"model,omitempty"`
	// Unpriced means that the harness has no true cost for the tokens. Any that it gives is a guess.
	Unpriced bool `json:"unpriced,omitzero"`
	// PartialTokens means that the harness's cost covers more tokens than the event has.
	PartialTokens bool `json:"partial_tokens,omitzero"`
	// Subscription means that a subscription covers the run. Its event may have no tokens.
	Subscription bool `json:"subscription,omitzero"`
}
