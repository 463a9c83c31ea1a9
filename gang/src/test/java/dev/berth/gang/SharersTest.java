package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.cpus;
import static dev.berth.gang.Rig.lone;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test runs once with few possible victims and once with many. */
class SharersTest {
  private static Rig rig(int bystanders, int cards) {
    Rig rig = Rig.of(Node.builder("n").cpu("8").gpus(cards, "A").build());
    rig.dispatcher.putNode(Node.builder("side").allocatable("seat", "99").build());
    IntStream.range(0, bystanders)
        .forEach(i -> rig.run(lone(Pod.builder("by" + i).request("seat", "1").build())));
    return rig;
  }

  private static Member holder(String name, String... sharers) {
    return Member.of(cards(name, 4)).withSharers(Maps.toMap(List.of(sharers), pod -> "claim x"));
  }

  private static Gang.Builder alone(Member member) {
    return Gang.builder(member.pod().name()).member(member);
  }

  private static Gang.Builder urgent() {
    return lone(cards("urgent", 4)).priority(5);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30})
  void podsOfSeveralGangsGoTogether(int bystanders) {
    Rig rig =
        rig(bystanders, 4)
            .run(alone(holder("a", "b", "absent")), lone(cpus("b", 1)), lone(cpus("other", 1)));

    assertThat(rig.run(urgent()).evicted()).containsExactlyInAnyOrder("a", "b");
    assertThat(rig.victimsLeave().started()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30})
  void roomOfASharerCounts(int bystanders) {
    Rig rig =
        rig(bystanders, 4).run(alone(holder("a", "b")), lone(cpus("b", 6)), lone(cpus("c", 2)));

    rig.run(lone(cards("urgent", 4).toBuilder().cpu("6").build()).priority(5));

    assertThat(rig.evicted()).containsExactlyInAnyOrder("a", "b");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30})
  void elasticGangGoesWhole_ifItCannotSpareAllSharers(int bystanders) {
    Rig rig = rig(bystanders, 4);
    rig.run(alone(holder("a", "b", "c")).member(cpus("b", 1)).member(cpus("c", 1)).minMember(1));

    assertThat(rig.run(urgent()).evicted()).containsExactlyInAnyOrder("a", "b", "c");
    assertThat(rig.actions(Action.Evict.class)).allMatch(Action.Evict::wholeGang);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30})
  void sharerThatIsAnExtra_leavesItsGangRunning(int bystanders) {
    Rig rig = rig(bystanders, 4);
    rig.run(alone(holder("a", "c")), lone(cpus("b", 1)).member(cpus("c", 1)).minMember(1));

    assertThat(rig.run(urgent()).evicted()).containsExactlyInAnyOrder("a", "c");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30})
  void sharersAddToTheCost(int bystanders) {
    Rig rig = rig(bystanders, 8);
    rig.run(
        alone(holder("a", "b")), lone(cpus("b", 1)).priority(3), lone(cards("c", 4)).priority(2));

    assertThat(rig.run(urgent()).evicted()).containsExactly("c");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30})
  void withoutARightToASharer_nobodyGoes(int bystanders) {
    Rig rig = rig(bystanders, 4).run(alone(holder("a", "b")), lone(cpus("b", 1)).priority(9));

    assertThat(rig.run(urgent()).evicted()).isEmpty();
    assertThat(rig.dispatcher.status("urgent").orElseThrow().reasons().toString())
        .contains("a shares claim x with b, which this gang may not evict");

    rig.dispatcher.gone("b");
    assertThat(rig.run().evicted()).containsExactly("a");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30})
  void protectedSharer_protectsThemAll(int bystanders) {
    Rig rig = rig(bystanders, 4);
    rig.run(alone(holder("a", "b")), alone(Member.of(cpus("b", 1)).withEvictable(false)));

    assertThat(rig.run(urgent()).evicted()).isEmpty();
    assertThat(rig.dispatcher.status("urgent").orElseThrow().reasons().toString())
        .contains("a shares claim x with b, and b is not evictable");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30})
  void endOfAProtectedSharer_onAnotherNode_wakesThePreemptor(int bystanders) {
    Member far = Member.of(Pod.builder("b").request("seat", "1").build()).withEvictable(false);
    Rig rig = rig(bystanders, 4).run(alone(holder("a", "b")), alone(far));
    assertThat(rig.run(urgent()).evicted()).isEmpty();

    assertThat(rig.end("b").evicted()).containsExactly("a");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30})
  void endOfAMemberWithSharers_onAnotherNode_wakesThePreemptor(int bystanders) {
    Member far =
        Member.of(Pod.builder("far").request("seat", "1").build())
            .withSharers(Map.of("b", "claim x"));
    Rig rig =
        rig(bystanders, 4)
            .run(alone(holder("a")).member(far).minMember(2), lone(cpus("b", 1)).priority(9));
    assertThat(rig.run(urgent()).evicted()).isEmpty();

    rig.dispatcher.succeeded("far");
    assertThat(rig.run().evicted()).containsExactly("a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void backfilledGangThatOverruns_staysWhileItIsSharedOrProtected(boolean shared) {
    Duration hour = Duration.ofHours(1);
    Rig rig =
        new Rig(
            Dispatcher.builder().reserveAfter(Duration.ZERO),
            List.of(Node.builder("n").cpu("8").gpus(8, "A").build()));
    rig.run(lone(cards("first", 4)).runtime(hour), lone(cpus("b", 1))).run(lone(cards("large", 8)));
    rig.run(alone(holder("a")).runtime(hour.dividedBy(2)));
    rig.run(
        alone(shared ? holder("a", "b") : holder("a").withEvictable(false))
            .runtime(hour.dividedBy(2)));

    assertThat(rig.after(hour).evicted()).isEmpty();
    assertThat(rig.run(alone(holder("a")).runtime(hour.dividedBy(2))).evicted())
        .containsExactly("a");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30})
  void sharerStays_ifOnlyTheRoomKeptForARepairIsInTheWay(int bystanders) {
    Rig rig = rig(bystanders, 4);
    Member far =
        Member.of(Pod.builder("a").request("seat", "1").build())
            .withSharers(Map.of("b", "claim x"));
    rig.run(alone(far).member(cards("lost", 4)), lone(cpus("b", 1))).end("lost");

    assertThat(rig.run(urgent()).evicted()).isEmpty();
    assertThat(rig.nodesOf("urgent")).containsExactly("n");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void sharerOfAPodOverItsSku_goesWithIt(boolean mutual) {
    CellConfig cells =
        Rig.racks(1, 1)
            .sku("A100", Resources.none().with("cpu", "8"))
            .quota("red", "RACK.SOCKET", 1)
            .quota("blue", "RACK.SOCKET", 1)
            .build();
    Rig rig = new Rig(Dispatcher.builder().cells(cells), List.of(Rig.node("a0", 8)));
    Member hog = Member.of(Pod.builder("hog").gpus(2).cpu("40").build());
    rig.run(alone(hog.withSharers(Map.of("b", "claim x"))).tenant("red"));
    rig.run(alone(Member.of(cpus("b", 3)).withSharers(mutual ? Map.of("hog", "x") : Map.of())));

    rig.run(lone(Pod.builder("fair").gpus(4).cpu("32").build()).tenant("blue"));

    assertThat(rig.evicted()).containsExactlyInAnyOrder("hog", "b");
  }
}
