package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Estimate;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangQuery;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EstimatesTest {
  private final Rig rig = Rig.of(node("a", 8));

  private static Gang.Builder job(String name, int seconds) {
    return gang(name, 1, 8).runtime(Duration.ofSeconds(seconds));
  }

  @Test
  void eachWaitingGang_andOneNotSubmitted_hasAPlaceAndAStart() {
    rig.run(job("running", 100), job("next", 50), job("last", 7));

    assertThat(rig.dispatcher.estimates().entrySet())
        .map(
            each ->
                each.getKey()
                    + " "
                    + each.getValue().position()
                    + " "
                    + each.getValue().start().orElseThrow().getEpochSecond())
        .containsExactly("next 1 100", "last 2 150");
    Estimate asked = rig.dispatcher.estimate(job("new", 1).build());
    assertThat(asked.position()).isEqualTo(3);
    assertThat(asked.start()).contains(Instant.ofEpochSecond(157));
    assertThat(rig.run().actions(Action.class)).as("asking changes nothing").isEmpty();
  }

  @Test
  void expectedStarts_lookOnlyAsFarAsTheHostAllows() {
    rig.run(job("running", 100), job("next", 50), job("last", 7), gang("huge", 1, 16));

    assertThat(rig.dispatcher.expectedStarts(made -> true))
        .isEqualTo(Map.of("next", Instant.ofEpochSecond(100), "last", Instant.ofEpochSecond(150)));
    assertThat(rig.dispatcher.expectedStarts(made -> made < 2)).containsOnlyKeys("next");
    assertThat(rig.dispatcher.expectedStarts(made -> false)).isEmpty();
    assertThat(rig.run().actions(Action.class)).as("asking changes nothing").isEmpty();
  }

  @Test
  void summaries_giveStatesAndPlaces_inTheOrderOfGangs() {
    rig.run(job("running", 100), job("next", 50), job("last", 7));

    assertThat(rig.dispatcher.summaries(GangQuery.all()))
        .map(gang -> gang.gang() + " " + gang.state() + " " + gang.position().orElse(0))
        .containsExactly("next WAITING 1", "last WAITING 2", "running RUNNING 0");
  }

  @Test
  void withNoGround_itSaysWhy() {
    rig.run(job("running", 100), gang("endless", 1, 8), job("behind", 1), gang("huge", 1, 16));

    assertThat(why(rig.dispatcher.estimates().get("behind"))).isEqualTo(ReasonCode.NO_RUN_TIME);
    assertThat(why(rig.dispatcher.estimates().get("huge"))).isEqualTo(ReasonCode.NEVER_FITS);
    assertThat(why(rig.dispatcher.estimates(1).get("endless")))
        .isEqualTo(ReasonCode.SEARCH_GAVE_UP);
    assertThat(why(rig.after(Duration.ofSeconds(101)).dispatcher.estimates().get("endless")))
        .isEqualTo(ReasonCode.NO_RUN_TIME);
  }

  private static ReasonCode why(Estimate estimate) {
    assertThat(estimate.start()).isEmpty();
    return estimate.reason().orElseThrow().code();
  }
}
