package dev.berth.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.examples.SharingAnomaly.Waiting;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SharingAnomalyTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void quotasMakeATenantWaitLongerThanAlone_andCellsMakeNone(int seed) {
    List<Waiting> waits = SharingAnomaly.run(seed);

    Waiting large = waits.get(0);
    assertThat(large.quotas()).isGreaterThan(large.alone());
    assertThat(waits).allSatisfy(each -> assertThat(each.cells()).isLessThan(1.05 * each.alone()));
  }
}
