// SPDX-License-Identifier: GPL-2.0-or-later

#ifndef NS3SCHED_TRAINING_FILES_H
#define NS3SCHED_TRAINING_FILES_H

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ns3sched::policy
{

/// What playing needs of a folder's training.json.
struct TrainingManifest
{
    static constexpr const char* FILE_NAME = "training.json";

    /// \throws PolicyError if it is damaged, or of a newer format
    static TrainingManifest Parse(std::string_view text);

    uint64_t format{};
    std::string model;
    std::string network;
    std::size_t width{};
    bool finished{};
};

/// What playing needs of a folder's checkpoint.
struct TrainingCheckpoint
{
    static constexpr const char* FILE_NAME = "checkpoint.safetensors";

    struct Tensor
    {
        std::vector<uint64_t> shape;
        std::vector<float> values;
    };

    /// \param format the manifest's \throws PolicyError if it is damaged
    static TrainingCheckpoint Parse(std::string_view bytes, uint64_t format);

    std::map<std::string, Tensor> network; ///< by their names in torch's state_dict
    uint64_t steps{};
};

} // namespace ns3sched::policy

#endif // NS3SCHED_TRAINING_FILES_H
