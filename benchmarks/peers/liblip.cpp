// `liblip scan|tree CONSTANT`: LibLip's side of the exchange that xtask/benches/peers/outside.rs describes.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <lip/liblip.h>

using Numbers = std::vector<double>;

static Numbers load(const char *name) {
  Numbers values(std::filesystem::file_size(name) / sizeof(double));
  std::ifstream(name, std::ios::binary).read(reinterpret_cast<char *>(values.data()), values.size() * sizeof(double));
  return values;
}

static void store(const char *name, const Numbers &values) {
  std::ofstream(name, std::ios::binary).write(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(double));
}

template <class Work> static double seconds(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  Numbers inputs = load("inputs"), outputs = load("outputs"), queries = load("queries");
  int samples = outputs.size(), dimension = inputs.size() / samples;
  bool is_tree = std::string(arguments[1]) == "tree";
  double constant = std::stod(arguments[2]);
  double build = seconds([&] {
    if (!is_tree) return;
    // Its simplicial distance is at least 1/(d + 1) of the max norm's, so this constant suits the samples.
    constant *= dimension + 1;
    STCSetLipschitz(&constant);
    STCBuildLipInterpolant(&dimension, &samples, inputs.data(), outputs.data());
  });
  Numbers answers(queries.size() / dimension);
  auto answer = [&] {
    for (size_t row = 0; row < answers.size(); row++) {
      double *x = &queries[row * dimension];
      answers[row] = is_tree ? STCValue(x) : LipIntInfValue(&dimension, &samples, x, inputs.data(), outputs.data(), &constant, nullptr);
    }
  };
  store("figures", {build, std::min({seconds(answer), seconds(answer), seconds(answer)})});
  store("answers", answers);
}
