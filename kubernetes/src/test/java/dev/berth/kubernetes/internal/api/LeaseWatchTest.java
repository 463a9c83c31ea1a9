package dev.berth.kubernetes.internal.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpecBuilder;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class LeaseWatchTest {
  private static final ZonedDateTime RENEWED = ZonedDateTime.parse("2026-01-01T00:00:00Z");

  private static Optional<String> hold(String holder, int transitions, int secondsLater) {
    LeaseSpec lease =
        new LeaseSpecBuilder()
            .withHolderIdentity(holder)
            .withLeaseTransitions(transitions)
            .withLeaseDurationSeconds(15)
            .withRenewTime(RENEWED)
            .build();
    return LeaseWatch.currentHold(
        lease, Pattern.compile("berth-1_.*"), RENEWED.toInstant().plusSeconds(secondsLater));
  }

  @Test
  void tenure_endsWellBeforeAnotherMayTakeTheLease() {
    assertThat(hold("berth-1_u", 0, 9)).isPresent();
    assertThat(hold("berth-1_u", 0, 10)).isEmpty();
  }

  @Test
  void tenure_isOnlyOurOwnSchedulers() {
    assertThat(hold("berth-10_u", 0, 0)).isEmpty();
    assertThat(hold("", 0, 0)).isEmpty();
  }

  @Test
  void tenure_differsOnceAnotherHasLedInBetween() {
    assertThat(hold("berth-1_u", 2, 0)).isNotEqualTo(hold("berth-1_u", 0, 0));
  }
}
