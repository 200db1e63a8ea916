// SPDX-License-Identifier: GPL-2.0-or-later

// Prints model/cell-rates.inc from ns-3's own tables and error model.

#include "ns3/cell-rates.h"
#include "ns3/lte-amc.h"
#include "ns3/lte-mi-error-model.h"
#include "ns3/lte-spectrum-value-helper.h"

#include <cmath>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <set>

using namespace ns3;

namespace
{

/// The SNR in dB at which a first transmission fails with a probability.
double
FindSnrDb(int blocks, int bytes, int mcs, double probability)
{
    SpectrumValue snr(LteSpectrumValueHelper::GetSpectrumModel(100, 100));
    std::vector<int> used(blocks);
    std::iota(used.begin(), used.end(), 0);
    double low = -20;
    double high = 40;
    while (high - low > 1e-3)
    {
        const double middle = (low + high) / 2;
        snr = std::pow(10, middle / 10);
        const auto errors = LteMiErrorModel::GetTbDecodificationStats(snr, used, bytes, mcs, {});
        (errors.tbler > probability ? low : high) = middle;
    }
    return low;
}

} // namespace

int
main()
{
    std::set<int> grantSizes;
    for (const int bandwidth : CellRates::BANDWIDTHS)
    {
        const int group = CellRates::GetGroupSize(bandwidth);
        for (int blocks = group; blocks <= bandwidth; blocks += group)
        {
            grantSizes.insert(blocks);
        }
    }
    const auto amc = CreateObject<LteAmc>();
    std::cout << "// Printed by test/lte-rates.cc from ns-3's LTE module.\n"
              << std::fixed << std::setprecision(2);
    for (const int blocks : grantSizes)
    {
        for (int cqi = 1; cqi <= CellRates::HIGHEST_CQI; ++cqi)
        {
            const int mcs = amc->GetMcsFromCqi(cqi);
            const int bytes = amc->GetDlTbSizeFromMcs(mcs, blocks) / 8;
            std::cout << '{' << blocks << ", " << cqi << ", " << bytes << ", {"
                      << FindSnrDb(blocks, bytes, mcs, 0.9) << ", "
                      << FindSnrDb(blocks, bytes, mcs, 0.5) << ", "
                      << FindSnrDb(blocks, bytes, mcs, 0.1) << "}},\n";
        }
    }
    return 0;
}
