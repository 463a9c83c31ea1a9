package dev.berth.benchmarks.busy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.plugin.SearchMode;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The benchmark's own cases, small, with every shortcut compared against a full search. */
class BusyTest {
  @ParameterizedTest
  @CsvSource({"1, false, 0", "2, true, 300"})
  void shortcutsDecideAsFullSearchesDo(long seed, boolean filter, int budgets) {
    Busy busy =
        new Busy(new BusyOptions(seed, 160, 120, filter, budgets, false, SearchMode.SELF_CHECK));
    for (String name : Busy.CASES) {
      Consumer<Timings> step = busy.stepOf(name);
      Timings timings = new Timings();
      int events = name.equals("ends") || name.equals("arrives") ? 60 : 5;
      for (int i = 0; i < events; i++) {
        step.accept(timings);
      }
      assertThat(timings.events()).as(name).isEqualTo(events);
    }
  }
}
