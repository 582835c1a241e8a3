#pragma once

namespace CLI {
class App;
}

namespace hone {

void add_init_command(CLI::App& app);

}  // namespace hone
