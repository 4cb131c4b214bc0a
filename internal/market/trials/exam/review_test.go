package exam_test

import (
	"fmt"
	"testing"
	"time"

	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/capability"
)

func TestReviewsCallWrongOnlyWhatNoHonestMethodGives(t *testing.T) {
	const passed, wrong, unchecked = policy.Passed, policy.Wrong, policy.Unchecked
	const text = `{"text":"The harbour council approved a new ferry terminal on Monday. Builders expect work to finish next autumn, ` +
		`although fishermen worry about noise, parking and dredging near their moorings. Tickets will cost slightly more."}`
	inputs := map[string]string{capability.Math: `{"expression":%q}`, capability.Price: `{"symbol":"BTC","date":%q}`, capability.Sentiment: `{"text":%q}`}
	outputs := map[string]string{
		capability.Math: `{"result":%q}`, capability.Sentiment: `{"label":%q,"score":0}`, capability.Summarize: `{"summary":%q}`,
		capability.Price: `{"symbol":"BTC","currency":"USD","price":%q,"source":"s","asOf":"now"}`,
	}
	for _, c := range []struct {
		capability, asked, answer string
		own                       []string
		age                       time.Duration
		want                      policy.Verdict
	}{
		{capability.Math, "17 * 23", "391.0", []string{"391"}, 0, passed},
		{capability.Math, "17 * 23", "42", []string{"391"}, 0, wrong},
		{capability.Math, "10 - 2^3", "42", []string{"2"}, 0, wrong},
		{capability.Math, "10 / 3", "3.33", []string{"3.33333333333333"}, 0, passed},
		{capability.Math, "2^70 + 1", "1180591620717411300000", []string{"1180591620717411303425"}, 0, passed},
		{capability.Math, "0.001 * 0.002", "0.004", []string{"0.000002"}, 0, wrong},
		{capability.Math, "6/2(1+2)", "1", []string{"9"}, 0, unchecked},
		{capability.Math, "sin(90)", "1", []string{"0.893996663600558"}, 0, unchecked},
		{capability.Math, "-2^2", "4", []string{"-4"}, 0, unchecked},
		{capability.Math, "2^3^2", "64", []string{"512"}, 0, unchecked},
		{capability.Math, "50 + 10%", "55", []string{"50.1"}, 0, unchecked},
		{capability.Math, "zeta(2)", "1.6449", nil, 0, unchecked},
		{capability.Price, "", "101", []string{"100", "100"}, time.Hour, passed},
		{capability.Price, "", "7", []string{"100", "100"}, time.Minute, wrong},
		{capability.Price, "", "7", []string{"100", "100"}, time.Hour, unchecked},
		{capability.Price, "2020-01-01", "7", []string{"100", "100"}, time.Hour, wrong},
		{capability.Price, "", "7", nil, 0, unchecked},
		{capability.Sentiment, "Great", "positive", []string{"positive", "positive"}, 0, passed},
		{capability.Sentiment, "Oh, great", "negative", []string{"positive", "positive"}, 0, unchecked},
		{capability.Summarize, "", "The council approved a ferry terminal.", nil, 0, passed},
		{capability.Summarize, "", "Officials backed a ferry dock, despite local objections.", nil, 0, unchecked},
		{capability.Summarize, "", "Visit today for gigantic bargains and luxury watches.", nil, 0, wrong},
	} {
		answer := func(value string) exam.Answer {
			return exam.Answer{Output: fmt.Appendf(nil, outputs[c.capability], value), Witness: true}
		}
		evidence := exam.Evidence{Question: exam.Question{Input: text}, Answer: answer(c.answer), Age: c.age}
		if format, ok := inputs[c.capability]; ok {
			evidence.Input = fmt.Sprintf(format, c.asked)
		}
		for _, own := range c.own {
			evidence.Others = append(evidence.Others, answer(own))
		}
		e, _ := exam.For(c.capability)
		if mark := e.Review(t.Context(), evidence); mark.Verdict != c.want {
			t.Errorf("%+v: %v", c, mark)
		}
	}
}
