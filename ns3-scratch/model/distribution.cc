// SPDX-License-Identifier: GPL-2.0-or-later

#include "distribution.h"

#include "ns3/abort.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace ns3
{

ATTRIBUTE_HELPER_CPP(Distribution);

namespace
{

struct Form
{
    const char* name;
    std::size_t parameters;
    const char* rule;
};

/// In the order of Distribution::Kind.
constexpr std::array<Form, 7> FORMS{{
    {"none", 0, "none takes no numbers"},
    {"constant", 1, "must be a number above 0"},
    {"uniform", 2, "uniform takes [low, high] with 0 <= low <= high and high above 0"},
    {"triangular",
     3,
     "triangular takes [low, mode, high] with 0 <= low <= mode <= high and high above 0"},
    {"exponential", 1, "exponential takes one mean above 0"},
    {"pareto", 2, "pareto takes a shape and a scale, both above 0"},
    {"lognormal",
     4,
     "lognormal takes a mean above 0, a sigma above 0 and at most 10, and 0 <= low <= high"},
}};

double
GetNormalShareBelow(double value)
{
    return std::erfc(-value / M_SQRT2) / 2;
}

double
GetNormalQuantile(double probability)
{
    const double tail = std::min(probability, 1 - probability);
    if (tail <= 0)
    {
        return probability < 0.5 ? -HUGE_VAL : HUGE_VAL;
    }
    // Abramowitz and Stegun's 26.2.22 is within 0.003, and each of Newton's steps doubles the
    // digits.
    const double root = std::sqrt(-2 * std::log(tail));
    double value = (2.30753 + 0.27061 * root) / (1 + (0.99229 + 0.04481 * root) * root) - root;
    for (int step = 0; step < 3; ++step)
    {
        value -=
            (GetNormalShareBelow(value) - tail) * std::sqrt(2 * M_PI) * std::exp(value * value / 2);
    }
    return probability < 0.5 ? value : -value;
}

} // namespace

Distribution::Distribution(double constant)
    : Distribution("constant", {constant})
{
}

Distribution::Distribution(const std::string& kind, std::vector<double> parameters)
{
    const auto* form = std::find_if(FORMS.begin(), FORMS.end(), [&](const Form& candidate) {
        return kind == candidate.name;
    });
    if (form == FORMS.end())
    {
        throw std::invalid_argument(
            "there is no distribution '" + kind +
            "': use a number, uniform, triangular, exponential, pareto or lognormal");
    }
    m_kind = static_cast<Kind>(form - FORMS.begin());

    const auto& p = parameters;
    const bool inRange =
        std::all_of(p.begin(), p.end(), [](double x) { return std::isfinite(x) && x >= 0; });
    const auto isInOrder = [&] {
        if (m_kind == LOGNORMAL)
        {
            return p[0] > 0 && p[1] > 0 && p[1] <= 10 && p[2] <= p[3];
        }
        return m_kind == PARETO ? p[0] > 0 : std::is_sorted(p.begin(), p.end());
    };
    if (!inRange || p.size() != form->parameters || (!p.empty() && p.back() == 0) || !isInOrder())
    {
        throw std::invalid_argument(form->rule);
    }
    std::copy(p.begin(), p.end(), m_parameters.begin());
}

bool
Distribution::IsSet() const
{
    return m_kind != NONE;
}

bool
Distribution::IsConstant() const
{
    return m_kind == CONSTANT ||
           ((m_kind == UNIFORM || m_kind == TRIANGULAR || m_kind == LOGNORMAL) &&
            GetQuantile(0) == GetQuantile(1));
}

double
Distribution::GetLeast() const
{
    return GetQuantile(0);
}

double
Distribution::GetQuantile(double probability) const
{
    const auto& p = m_parameters;
    switch (m_kind)
    {
    case CONSTANT:
        return p[0];
    case UNIFORM:
        return p[0] + probability * (p[1] - p[0]);
    case TRIANGULAR: {
        const double width = p[2] - p[0];
        return probability * width <= p[1] - p[0]
                   ? p[0] + std::sqrt(probability * width * (p[1] - p[0]))
                   : p[2] - std::sqrt((1 - probability) * width * (p[2] - p[1]));
    }
    case EXPONENTIAL:
        return -p[0] * std::log(1 - probability);
    case PARETO:
        return p[1] * std::pow(1 - probability, -1 / p[0]);
    case LOGNORMAL:
        return std::clamp(p[0] * std::exp(p[1] * (GetNormalQuantile(probability) - p[1] / 2)),
                          p[2],
                          p[3]);
    case NONE:
        break;
    }
    NS_FATAL_ERROR("Drew from a distribution that was never set");
}

double
Distribution::GetTypical() const
{
    const auto& p = m_parameters;
    if (m_kind == PARETO)
    {
        return p[0] > 1 ? p[1] * p[0] / (p[0] - 1) : GetQuantile(0.5);
    }
    if (m_kind == LOGNORMAL)
    {
        const double low = std::log(p[2] / p[0]) / p[1] + p[1] / 2;
        const double high = std::log(p[3] / p[0]) / p[1] + p[1] / 2;
        return p[2] * GetNormalShareBelow(low) + p[3] * GetNormalShareBelow(-high) +
               p[0] * (GetNormalShareBelow(high - p[1]) - GetNormalShareBelow(low - p[1]));
    }
    double mean = 0;
    for (const double parameter : p)
    {
        mean +=
            parameter / static_cast<double>(std::max<std::size_t>(FORMS.at(m_kind).parameters, 1));
    }
    return mean;
}

std::ostream&
operator<<(std::ostream& stream, const Distribution& distribution)
{
    stream << FORMS.at(distribution.m_kind).name;
    char separator = ':';
    for (std::size_t i = 0; i < FORMS.at(distribution.m_kind).parameters; ++i)
    {
        stream << separator << distribution.m_parameters.at(i);
        separator = ',';
    }
    return stream;
}

std::istream&
operator>>(std::istream& stream, Distribution& distribution)
{
    std::string text;
    stream >> text;
    const bool named = text.find(':') != std::string::npos || text == "none";
    std::replace_if(
        text.begin(),
        text.end(),
        [](char letter) { return letter == ':' || letter == ','; },
        ' ');
    std::istringstream words(text);
    std::string kind = "constant";
    if (named)
    {
        words >> kind;
    }
    std::vector<double> parameters;
    for (double parameter = 0; words >> parameter;)
    {
        parameters.push_back(parameter);
    }
    try
    {
        distribution = Distribution(kind, parameters);
    }
    catch (const std::invalid_argument&)
    {
        stream.setstate(std::ios::failbit);
    }
    if (!words.eof())
    {
        stream.setstate(std::ios::failbit);
    }
    return stream;
}

} // namespace ns3
