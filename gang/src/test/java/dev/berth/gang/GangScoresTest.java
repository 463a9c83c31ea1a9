package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import dev.berth.topology.Domain;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GangScoresTest {
  private static Rig favouring(String favourite) {
    Score score = Score.of("favourite", (pod, node) -> node.name().equals(favourite) ? 100 : 0);
    return new Rig(
        Dispatcher.builder().levels(List.of("rack")).profile(Profile.empty().plus(score, 1)),
        Stream.of("a0", "a1", "b0", "b1", "c0", "c1")
            .map(name -> node(name, 8).toBuilder().label("rack", name.substring(0, 1)).build())
            .toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"a0", "b1", "c1"})
  void nodesThatHoldTheGang_areChosenByScore(String favourite) {
    assertThat(favouring(favourite).run(gang("g", 2, 4)).nodesOf("g"))
        .containsExactly(favourite, favourite);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a0", "b1", "c1"})
  void racksThatFitEquallyWell_areChosenByScore(String favourite) {
    assertThat(favouring(favourite).run(gang("g", 2, 8)).racksOf("g"))
        .containsExactly(favourite.substring(0, 1));
  }

  @Test
  void lonePodWithinALevel_goesByScore() {
    assertThat(favouring("b1").run(gang("g", 1, 2).within("rack")).nodesOf("g"))
        .containsExactly("b1");
  }

  @Test
  void elasticGang_startsInTheRackThatScoresBest() {
    assertThat(favouring("c0").run(gang("g", 4, 4).minMember(2)).racksOf("g")).containsExactly("c");
  }

  @Test
  void fullerNodeThatHoldsTheGang_stillLosesToTheScores() {
    Rig rig = favouring("c1").occupy("b0", "other", 4, 0);

    assertThat(rig.run(gang("g", 2, 2)).nodesOf("g")).containsExactly("c1", "c1");
  }

  @Test
  void rackWithLessRoomToSpare_comesBeforeTheScores() {
    Rig rig = favouring("c1").occupy("b0", "other", 4, 0);

    assertThat(rig.run(gang("g", 3, 4)).racksOf("g")).containsExactly("b");
  }

  @Test
  void domains_beginWithTheOneThatTheGangWouldTake() {
    List<Domain> domains = favouring("b1").dispatcher.domains(gang("g", 2, 4).build());

    assertThat(domains.get(0).nodes()).containsExactly("b1");
  }
}
