package dev.berth.gang;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.topology.CardLayout;
import dev.berth.topology.CellConfig;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Gangs of a few kinds of member, which the greedy order fails to place. */
@PropertyDefaults(edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
class MixedGangsTest {
  private static final List<String> MODELS = List.of("H100", "A100");

  /** An empty model accepts any. */
  private record Kind(int cards, int cpus, String model) {
    static Kind draw(Random random, int mostCpus) {
      int cards = random.nextInt(6);
      boolean picky = cards > 0 && random.nextInt(3) == 0;
      return new Kind(
          cards, 1 + random.nextInt(mostCpus), picky ? MODELS.get(random.nextInt(2)) : "");
    }

    Pod.Builder pod(String name) {
      Pod.Builder pod = Pod.builder(name).cpu(String.valueOf(cpus));
      GpuClaim claim = GpuClaim.whole(Math.max(1, cards));
      return cards == 0 ? pod : pod.gpuClaim(model.isEmpty() ? claim : claim.withModels(model));
    }
  }

  /** What is free on a node. */
  private static final class Room {
    final String model;
    int cards;
    int cpus;

    Room(String model, int cards, int cpus) {
      this.model = model;
      this.cards = cards;
      this.cpus = cpus;
    }

    boolean holds(Kind kind) {
      return kind.cards <= cards
          && kind.cpus <= cpus
          && (kind.model.isEmpty() || kind.model.equals(model));
    }

    void take(Kind kind, int count) {
      cards -= count * kind.cards;
      cpus -= count * kind.cpus;
    }

    Node node(int number) {
      return Node.builder("n" + number).cpu(String.valueOf(cpus)).gpus(cards, model).build();
    }
  }

  private static List<Node> nodes(int fast, int slow) {
    return IntStream.range(0, fast + slow)
        .mapToObj(i -> new Room(MODELS.get(i < fast ? 0 : 1), 8, 64).node(i))
        .toList();
  }

  private static Member role(Pod.Builder pod) {
    return Member.of(pod.build()).withRole(pod.build().name());
  }

  private static Gang.Builder anyAndFast(int any, int fast) {
    return Gang.builder("g")
        .members(any, role(new Kind(8, 1, "").pod("any")))
        .members(fast, role(new Kind(4, 1, "H100").pod("fast")));
  }

  private static Rig run(List<Node> nodes, Gang.Builder gang) {
    return new Rig(Dispatcher.builder(), nodes).run(gang);
  }

  @ParameterizedTest
  @ValueSource(ints = {171, 3000})
  void membersThatGoAnywhere_leaveTheFastNodesToThoseThatNeedThem(int nodes) {
    assertThat(run(nodes(nodes, nodes), anyAndFast(nodes, 2 * nodes)).started()).hasSize(3 * nodes);
  }

  @Test
  void onCellsWithoutTenants_itIsSolvedToo() {
    List<Node> nodes = nodes(200, 200);
    CellConfig cells = CellConfig.builder().nodes(nodes, List.of(), CardLayout::flat).build();
    Rig rig = new Rig(Dispatcher.builder().cells(cells), nodes);

    assertThat(rig.run(anyAndFast(200, 400).anyChain(true)).started()).hasSize(600);
  }

  @Test
  void onThousandsOfUnlikeNodes_itIsSolvedToo() {
    List<Node> nodes =
        IntStream.range(0, 2000)
            .mapToObj(i -> new Room(MODELS.get(i / 1000), 8, 2000 + i).node(i))
            .toList();
    Gang.Builder gang =
        anyAndFast(1000, 2000).members(2000, role(new Kind(0, 1900, "").pod("cpu")));

    assertThat(run(nodes, gang).started()).hasSize(5000);
  }

  @Test
  void largeGangThatCannotBePacked_neverFits() {
    // The cards add up, and each kind fits alone, but no node holds a five and a four.
    Gang.Builder gang =
        Gang.builder("g")
            .members(300, role(new Kind(5, 1, "").pod("five")))
            .members(300, role(new Kind(4, 1, "").pod("four")));

    assertThat(run(nodes(449, 0), gang).cause("g").code()).isEqualTo(ReasonCode.NEVER_FITS);
    assertThat(run(nodes(450, 0), gang).started()).hasSize(600);
  }

  @Test
  void shares_arePackedCardByCard() {
    Gang.Builder gang =
        Gang.builder("g")
            .members(240, role(Pod.builder("large").gpuShare(400)))
            .members(480, role(Pod.builder("small").gpuShare(300)));
    Gang.Builder tooLarge =
        Gang.builder("g")
            .members(300, role(Pod.builder("large").gpuShare(600)))
            .members(300, role(Pod.builder("small").gpuShare(450)));

    assertThat(run(nodes(30, 0), gang).started()).hasSize(720);
    assertThat(run(nodes(56, 0), tooLarge).cause("g").code()).isEqualTo(ReasonCode.NEVER_FITS);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void membersThatCannotShareANode_areKeptApart(boolean byPort) {
    Pod.Builder server = new Kind(0, 1, "").pod("server").label("app", "server");
    if (byPort) {
      server.hostPort(HostPort.of(80));
    } else {
      server.podAffinity(PodAffinity.awayFrom(Selector.of("app", "server"), Node.HOSTNAME));
    }

    Rig rig = run(nodes(150, 150), anyAndFast(150, 300).members(300, role(server)));

    assertThat(rig.started()).hasSize(750);
  }

  @Property(seed = "1", tries = 600)
  void smallGang_startsExactlyWhenSomeAssignmentWorks(@ForAll long seed) {
    Random random = new Random(seed);
    List<Room> rooms = new ArrayList<>();
    for (int i = 2 + random.nextInt(3); i > 0; i--) {
      rooms.add(new Room(MODELS.get(i % 2), 4 + random.nextInt(5), 6 + random.nextInt(8)));
    }
    List<Node> nodes =
        IntStream.range(0, rooms.size()).mapToObj(i -> rooms.get(i).node(i)).toList();
    List<Kind> kinds = IntStream.range(0, 3).mapToObj(i -> Kind.draw(random, 6)).toList();
    int[] sizes = random.ints(3, 2, 5).toArray();
    int[] minimums = Arrays.stream(sizes).map(size -> random.nextInt(size)).toArray();
    int needed = Math.max(sum(minimums), sum(sizes) - random.nextInt(5));
    boolean fits = new Assignments(rooms, kinds, sizes, minimums, needed).exist(0, 0);
    Statistics.collect(fits);
    Statistics.coverage(seen -> seen.check(true).percentage(share -> share > 25 && share < 75));

    Rig rig = run(nodes, gang(kinds, sizes, minimums, needed));

    if (fits) {
      assertMinimumsStarted(rig, minimums, needed);
    } else {
      assertThat(rig.started()).isEmpty();
      assertThat(rig.cause("g").code()).isEqualTo(ReasonCode.NEVER_FITS);
    }
  }

  /** Tries every node, and none, for each member. */
  private static final class Assignments {
    private final List<Room> rooms;
    private final List<Kind> kinds;
    private final int[] sizes;
    private final int[] minimums;
    private final int needed;
    private final int[] placed = new int[3];

    Assignments(List<Room> rooms, List<Kind> kinds, int[] sizes, int[] minimums, int needed) {
      this.rooms = rooms;
      this.kinds = kinds;
      this.sizes = sizes;
      this.minimums = minimums;
      this.needed = needed;
    }

    boolean exist(int kind, int firstRoom) {
      if (kind == kinds.size()) {
        return sum(placed) >= needed;
      }
      boolean found = placed[kind] >= minimums[kind] && exist(kind + 1, 0);
      for (int i = firstRoom; !found && i < rooms.size() && placed[kind] < sizes[kind]; i++) {
        if (rooms.get(i).holds(kinds.get(kind))) {
          rooms.get(i).take(kinds.get(kind), 1);
          placed[kind]++;
          found = exist(kind, i);
          placed[kind]--;
          rooms.get(i).take(kinds.get(kind), -1);
        }
      }
      return found;
    }
  }

  @Property(seed = "2", tries = 60)
  void largeGang_thatWasCutFromTheNodes_starts(@ForAll long seed) {
    Random random = new Random(seed);
    List<Kind> kinds =
        IntStream.range(0, 2 + random.nextInt(7)).mapToObj(i -> Kind.draw(random, 20)).toList();
    int[] planted = new int[kinds.size()];
    List<Node> nodes = new ArrayList<>();
    int wanted = 600 + random.nextInt(900);
    boolean unlike = random.nextBoolean();
    while (sum(planted) < wanted) {
      Room room = new Room(MODELS.get(random.nextInt(2)), 8, 64);
      int[] load = new int[kinds.size()];
      for (int tries = 0; tries < 40; tries++) {
        int kind = random.nextInt(kinds.size());
        if (room.holds(kinds.get(kind))) {
          room.take(kinds.get(kind), 1);
          load[kind]++;
        }
      }
      // The node keeps no more than its members take, so there is no slack at all.
      Room exact = new Room(room.model, Math.max(1, 8 - room.cards), 64 - room.cpus);
      for (int copies = unlike ? 1 : 1 + random.nextInt(60); copies > 0; copies--) {
        nodes.add(exact.node(nodes.size()));
        Arrays.setAll(planted, kind -> planted[kind] + load[kind]);
      }
    }
    boolean elastic = random.nextBoolean();
    int[] sizes = Arrays.stream(planted).map(n -> elastic ? n + random.nextInt(99) : n).toArray();
    int[] minimums = Arrays.stream(planted).map(n -> n - random.nextInt(n / 8 + 1)).toArray();

    Rig rig = run(nodes, gang(kinds, sizes, minimums, sum(planted)));

    assertMinimumsStarted(rig, minimums, sum(planted));
  }

  private static Gang.Builder gang(List<Kind> kinds, int[] sizes, int[] minimums, int needed) {
    Gang.Builder gang = Gang.builder("g").minMember(needed);
    for (int kind = 0; kind < sizes.length; kind++) {
      if (sizes[kind] > 0) {
        gang.members(sizes[kind], role(kinds.get(kind).pod("k" + kind)));
      }
      if (minimums[kind] > 0) {
        gang.roleMinimum("k" + kind, minimums[kind]);
      }
    }
    return gang;
  }

  private static void assertMinimumsStarted(Rig rig, int[] minimums, int needed) {
    List<String> started = rig.started();
    assertThat(started).hasSizeGreaterThanOrEqualTo(needed);
    for (int kind = 0; kind < minimums.length; kind++) {
      String prefix = "k" + kind + "-";
      assertThat(started.stream().filter(name -> name.startsWith(prefix)).count())
          .isGreaterThanOrEqualTo(minimums[kind]);
    }
  }

  private static int sum(int[] counts) {
    return Arrays.stream(counts).sum();
  }
}
