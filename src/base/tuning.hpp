// The default learner's tuned numbers, each with its reason. docs/learner.md has the formulas that
// they enter. Regret is flat around these values: changing one by half moves it by a percent or
// two.
#pragma once

#include <cstddef>

namespace tailwise::tuning {

// What counts as few, rare and negligible, wherever a rule needs such a line.

/// Rows or events below which a quantile, a spread or a test says little.
inline constexpr std::size_t few_rows = 32;
/// A level or a reward that has less of the rows than this is rare.
inline constexpr double rare_share = 1.0 / 16;
/// What is this small beside the rest is treated as nothing.
inline constexpr double negligible_share = 0.02;

// The sample of rows, and the schedule.

/// Enough to find an effect of a thirtieth of the noise, and few enough to rebuild in milliseconds.
inline constexpr double sample_rows = 16'384;
/// Usual rewards kept for each rare one. A logistic regression then keeps 8/9 of its information.
inline constexpr double controls_per_case = 8;
/// The sums are solved at each this much more data, by when an estimate has moved a sixth of its
/// error.
inline constexpr double solve_share = 0.025;
/// And at least this often. It is also the longest time between two knots.
inline constexpr double longest_wait = 512;
/// The priors and the tail, which cost several solves, are refitted at this growth.
inline constexpr double tail_growth = 1.15;
/// The sums are rebuilt at this growth while the form may change, and later at its square.
inline constexpr double rebuild_growth = 1.5;

// The form of the reward.

/// With this share of usual rewards there is a hurdle, even if the others take few values.
inline constexpr double hurdle_share = 0.6;
/// The log link's lead, in nats times the root of the rows. Skewed amounts mostly do multiply.
inline constexpr double log_head_start = 0.5;
/// A log link whose mean is this many times its typical amount says too little about the mean.
inline constexpr double greatest_mean_ratio = 20;
/// Standard errors added to a Huber window's variance, since the best of many noisy scores
/// flatters.
inline constexpr double window_penalty = 4;
/// An id is quiet if it has less than this of the others' spread, which chance rarely brings about.
inline constexpr double quiet_share = 0.2;
/// Standard deviations beyond which a number without a long tail is a placeholder, such as -999.
inline constexpr double absurd_distance = 50;

// Priors. A signal is the variance that one group of columns is guessed to cause.

/// In log odds: rates that differ by about a half.
inline constexpr double chance_signal = 0.2;
/// As a share of the amounts' variance: bandits are used where most of that is noise.
inline constexpr double location_signal = 0.1;
/// With the log link: amounts that differ by about a quarter.
inline constexpr double log_signal = 0.07;
/// The share of a signal for one selected term, one category's levels, or ids beside features.
inline constexpr double minor_share = 0.4;
/// The scale of the error in any such guess's logarithm: it may well be off threefold.
inline constexpr double guess_log_error = 1.1;
/// The chance that a whole group does not matter, as a context often does not.
inline constexpr double null_chance = 0.2;
/// If only a few of a group's sets matter, their share.
inline constexpr double sparse_share = 0.25;
/// How many rewards the guess at the noise counts as.
inline constexpr double guess_rows = 3;

// Terms.

/// Times the log number of candidates, the log Bayes factor that admits one. It is above 1 since
/// candidates are looked at again and again.
inline constexpr double admission_cost = 1.35;
/// Of the radial basis functions for a price, in standard deviations: neighbours overlap by half.
inline constexpr double bump_width = 0.6;

// The tail.

/// Where it starts, in distances from the median to a decile: four standard deviations if normal.
inline constexpr double tail_edge = 3;
/// By what share of itself the rate of a tail's events would vary between actions, if at all.
inline constexpr double tail_effect = 0.6;
/// The prior log odds that one-sided events which stand apart are money: about even.
inline constexpr double tail_odds = 0.2;
/// And what is added for mere shape: a spread, a skew, or a tail that thins out or is balanced.
inline constexpr double shape_odds = -2.5;
/// The evidence asked for each nat of variance at stake. Relative regret alone would make it 0.5.
inline constexpr double stakes_weight = 0.6;
/// Beyond this ratio of variances, the rest hardly matters, and no more evidence is asked.
inline constexpr double greatest_stakes = 100;
/// How many times longer than its `half_life` a bandit remembers each id's rare events.
inline constexpr double tail_memory = 16;

// Changes.

/// An alarm needs the log of the rows since the last, plus this: a few runs in 100 have a false
/// one.
inline constexpr double alarm_margin = 3;
/// What one id's evidence of a change must exceed to count, since that of many ids adds up.
inline constexpr double lane_cost = 1.5;
/// The guesses, in signals, at a step of all actions and of one. Mostly all move together.
inline constexpr double step_share = 4, own_step_share = 0.15;
/// A knot's, relative to a step's: it takes some twenty knots to drift as far.
inline constexpr double knot_share = 0.05;
/// How many steps have columns, of changes and of knots each. More cost time and gain nothing.
inline constexpr std::size_t most_steps = 7;
/// The prior log odds that the slopes outlast a change.
inline constexpr double continuity_odds = 3;
/// Rewards that grow or shrink by more than this have a new unit. A season does less.
inline constexpr double least_unit_change = 5;
/// A run of equal rewards this many times the usual length has a chance of one in thousands.
inline constexpr double suspicious_run = 16;

// Exploration.

/// The errors added to a mean for its upper bound.
inline constexpr double optimism = 1.3;
/// How many times the usual row's variance is too little to be worth much exploring.
inline constexpr double free_variance = 2.5;
/// The share of the levels' variance that is explored. Trials teach them slowly.
inline constexpr double explored_share = 0.4;
/// In a context with less than this of the usual reward at stake, optimism grows no further.
inline constexpr double least_stakes = 0.25;
/// The share of the traffic that goes by the means and not by the bounds, which keeps batches safe.
inline constexpr double greedy_share = 0.25;
/// The gap, in errors, at which an action's weight has fallen 256-fold.
inline constexpr double reach = 0.3;
/// What is added to that when rewards are as late as they are many.
inline constexpr double caution = 2;
/// The most traffic that doubts may take.
inline constexpr double doubt_share = 0.2;
/// Times the root of the rewards, the trials that the ids together are owed, however poor they
/// look.
inline constexpr double owed_trials = 2.2;

}  // namespace tailwise::tuning
