// C++ whose names are known: overloads, an operator, a member inlined into another, and templates
// too long for a table.
#define SEPARATE __attribute__((noinline))

volatile int sink;

namespace dsp
{

template <typename Sample, int Taps> struct Filter {
    __attribute__((always_inline)) void step(Sample input)
    {
        sink = sink * Taps + input;
    }
    SEPARATE void apply(Sample input)
    {
        step(input);
    }
};

SEPARATE void scale(int by)
{
    sink = sink * by;
}
SEPARATE void scale(short by, const char *)
{
    sink = sink / by;
}

struct Fixed {
    SEPARATE bool operator<(const Fixed &) const
    {
        return sink < 3;
    }
};

namespace a_rather_long_namespace
{
template <typename First, typename Second> struct Pair {
};
struct AnUncommonlyLongTypeName {
};
struct AnotherUncommonlyLongTypeName {
};
template <typename Stage> struct Pipeline {
    SEPARATE void run()
    {
        sink = sizeof(Stage);
    }
};
} // namespace a_rather_long_namespace
} // namespace dsp

extern "C" void start()
{
    using namespace dsp::a_rather_long_namespace;
    dsp::Filter<short, 8>().apply(sink);
    dsp::scale(sink);
    dsp::scale(sink, nullptr);
    sink = dsp::Fixed() < dsp::Fixed();
    Pipeline<Pair<AnUncommonlyLongTypeName, Pair<AnUncommonlyLongTypeName, int>>>().run();
    Pipeline<Pair<AnotherUncommonlyLongTypeName, Pair<AnUncommonlyLongTypeName, int>>>().run();
}
