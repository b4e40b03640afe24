package forgetest

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDescriptionRefusesWhatGitHubDoesNotHave(t *testing.T) {
	described, err := loadDescription()
	require.NoError(t, err)
	if described == nil {
		Lacks(t, "GitHub's API description in $"+DescriptionVariable)
	}
	const list, create = "GET /repos/{owner}/{repo}/pulls", "POST /repos/{owner}/{repo}/pulls"
	assert.NoError(t, described.checkRequest(create, nil, []byte(`{"head": "a", "base": "b"}`)))
	for body, want := range map[string]string{
		`{"head": "a"}`: "base",
		`{"head": "a", "base": "b", "labels": []}`: "labels",
		`{"head": "a", "base": "b", "title": 1}`:   "title",
	} {
		assert.ErrorContains(t, described.checkRequest(create, nil, []byte(body)), want)
	}
	assert.NoError(t, described.checkRequest(list, url.Values{"state": {"open"}, "page": {"2"}}, nil))
	assert.ErrorContains(t, described.checkRequest(list, url.Values{"state": {"merged"}}, nil), "state")
	assert.ErrorContains(t, described.checkRequest(list, url.Values{"branch": {"a"}}, nil), "branch")
	assert.ErrorContains(t, described.checkRequest("DELETE /repos/{owner}/{repo}/pulls", nil, nil), "not described")

	assert.NoError(t, described.checkResponse(create, 201, []byte(`{"merged": false, "body": null}`)))
	assert.ErrorContains(t, described.checkResponse(list, 200, []byte(`[{"merged": false}]`)), "merged")
	assert.ErrorContains(t, described.checkResponse(create, 201, []byte(`{"state": "merged"}`)), "state")
	assert.Error(t, described.checkResponse(create, 200, []byte(`{}`)))
}
