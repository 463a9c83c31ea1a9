package dev.berth.gang;

import static com.google.common.base.Preconditions.checkState;
import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.gang;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.GangInfo;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.core.model.VolumeAffinity;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.Segment;
import dev.berth.gang.model.StateBatch;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DurableStateTest {
  private final MemoryHost host = new MemoryHost(2);

  @Test
  void restart_keepsSuccessesAttemptsPlacementsAndAges() {
    host.create(gang("g", 3, 4).maxRetries(2)).after(ofHours(1)).create(gang("old", 2, 8));
    host.after(ofHours(1)).create(gang("new", 2, 8)).succeed("g-0").gone("g-1");
    List<GangStatus> before = host.berth.gangs(GangQuery.all());
    int batches = host.batches.size();

    assertThat(host.restart().calls).containsExactly("check g-1", "check g-2");
    assertThat(host.berth.gangs(GangQuery.all())).isEqualTo(before);
    assertThat(host.batches).hasSize(batches);
    assertThat(host.berth.nextDeadline()).contains(Instant.EPOCH.plus(ofHours(13)));
  }

  @Test
  void success_outlivesTheGangsLastPlacedPod() {
    host.create(gang("g", 2, 8)).succeed("g-0").create(gang("urgent", 2, 8).priority(1));
    host.gone("g-1").restart();

    assertThat(host.succeed("urgent-0", "urgent-1").calls)
        .containsExactly("SUCCEEDED urgent", "start g-1");
  }

  @Test
  void attemptIds_areNotUsedAgain_evenOnceTheirGangIsForgotten() {
    long first = host.create(gang("g", 1, 8)).id("g-0");
    host.succeed("g-0").berth.withdraw("g");
    host.settle().restart().create(gang("g", 1, 8));

    assertThat(host.berth.succeeded(first)).isFalse();
  }

  @Test
  void batch_followsTheChange() {
    MemoryHost large = new MemoryHost(100);
    large.create(gang("g", 800, 1)).succeed("g-7");

    assertThat(Iterables.getLast(large.batches).puts().keySet())
        .containsExactlyInAnyOrder("gang/g", "member/g/g-7");
    assertThat(large.store.values()).allMatch(text -> text.length() < 400);
  }

  @Test
  void podsThatWereOnlyBound_areNotStored() {
    host.berth.bind(cards("foreign", 8), "n0");
    host.berth.submit(cards("mirrored", 8));

    assertThat(host.settle().restart().calls).containsExactly("check mirrored");
  }

  @Test
  void failedStore_actsOnNothing_andIsOfferedAgain() {
    MemoryHost flaky =
        new MemoryHost(1) {
          private boolean failed;

          @Override
          public void store(StateBatch batch) throws Exception {
            if (!failed) {
              failed = true;
              throw new IOException("disk full");
            }
            super.store(batch);
          }
        };
    assertThatThrownBy(() -> flaky.create(gang("g", 1, 8))).hasCauseInstanceOf(IOException.class);
    assertThat(flaky.calls).isEmpty();
    assertThat(flaky.events).isEmpty();

    assertThat(flaky.settle().calls).containsExactly("start g-0");
    assertThat(flaky.restart().calls).containsExactly("check g-0");
  }

  @Test
  void startThatThrows_isChecked_andStopsNoOther() {
    MemoryHost faulty =
        new MemoryHost(2) {
          @Override
          public void start(Attempt attempt) throws Exception {
            if (attempt.gang().equals("bad")) {
              throw new IOException("no such command");
            }
            super.start(attempt);
          }
        };
    assertThat(faulty.create(gang("bad", 1, 8), gang("good", 1, 8)).calls)
        .containsExactly("check bad-0", "start good-0");
    assertThat(faulty.errors).hasSize(1);
  }

  @Test
  void end_isAnnouncedUntilTheHostHasTakenIt() {
    MemoryHost faulty =
        new MemoryHost(1) {
          @Override
          public void ended(GangStatus gang) {
            super.ended(gang);
            checkState(errors.size() == 2, "not now");
          }
        };
    faulty.create(gang("g", 1, 8)).succeed("g-0");
    assertThat(faulty.restart().calls).containsExactly("SUCCEEDED g");
    assertThat(faulty.after(ofMinutes(5)).calls).containsExactly("SUCCEEDED g");
    assertThat(faulty.restart().calls).isEmpty();
  }

  @Test
  void settle_mayBeCalledFromTheHost() {
    MemoryHost eager =
        new MemoryHost(1) {
          @Override
          public void start(Attempt attempt) throws Exception {
            super.start(attempt);
            berth.succeeded(attempt.id());
            berth.settle(now, this);
          }
        };
    assertThat(eager.create(gang("a", 1, 8), gang("b", 1, 8)).calls)
        .containsExactly("start a-0", "SUCCEEDED a", "start b-0", "SUCCEEDED b");
  }

  @Test
  void forgottenOrLateRestore_isRefused() {
    Dispatcher berth = Dispatcher.builder().build();
    assertThatThrownBy(() -> berth.settle(host.now, host))
        .hasMessageContaining("restore has not been called");
    berth.create(gang("g", 1, 1).build());
    assertThatThrownBy(() -> berth.restore(List.of())).hasMessageContaining("call restore first");
  }

  @Test
  void damagedOrIncompleteStore_isRefused_andChangesNothing() {
    host.create(gang("g", 2, 8));
    String member = requireNonNull(host.store.get("member/g/g-1"));
    for (String key : host.store.keySet()) {
      assertRefused(
          Maps.filterKeys(host.store, other -> !other.equals(key)).values(),
          "give back every entry");
    }
    for (int length = 0; length < member.length(); length++) {
      assertRefused(replacing(member, member.substring(0, length)), "stored entry");
    }
    assertRefused(host.store.keySet(), "not their keys");
    assertRefused(replacing(member, member.replace("v1;", "v2;")), "a later one");
    assertRefused(
        replacing(member, member.replace("pod=(", "pod=(colour=red;")), "does not know [colour]");
    assertRefused(replacing(member, "v1;" + "a=(".repeat(100)), "nests over");
    assertRefused(List.of(member, member), "two stored entries");
  }

  private List<String> replacing(String entry, String by) {
    return host.store.values().stream().map(text -> text.equals(entry) ? by : text).toList();
  }

  private void assertRefused(Collection<String> entries, String message) {
    Dispatcher berth = Dispatcher.builder().build();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> berth.restore(entries))
        .withMessageContaining(message);
    berth.restore(host.store.values());
    assertThat(berth.snapshot().placements()).hasSize(2);
  }

  /** Fails when a model gains an attribute: set it here, and store it. */
  @Test
  void everyAttributeOfAGangAndItsPods_comesBack() throws ReflectiveOperationException {
    String odd = "a b;c=(d)/é%\n";
    Selector some = Selector.of(odd, odd).and("k", Selector.Operator.EXISTS, List.of());
    Pod pod =
        Pod.builder(odd)
            .namespace(odd)
            .namespaceLabels(Map.of(odd, ""))
            .label(odd, odd)
            .kind(Pod.Kind.SERVICE)
            .priority(-3)
            .cpu("0")
            .request("rdma/hca", "2")
            .assumedRequest(Resource.MEMORY, 7)
            .gpuClaim(GpuClaim.of(2, 300, 1L << 30).withModels("A100", odd))
            .gpuClaim(GpuClaim.whole(1))
            .volumeAffinity(VolumeAffinity.of(List.of(some)))
            .volumeAffinity(VolumeAffinity.unavailable(odd))
            .mig("3g.40gb")
            .deviceClaim(
                DeviceClaim.of(
                        "a b;c=(d)",
                        DeviceRequest.cards("cards", 2).withSelector(some).withCapacity(odd, 7),
                        DeviceRequest.firstAvailable(
                            "nic",
                            List.of(
                                DeviceRequest.of("all", 1).all(),
                                DeviceRequest.any("watch", 3).withAdminAccess())))
                    .matching(odd)
                    .distinct("id", "cards", "nic/all"))
            .nodeSelector(odd, odd)
            .nodeAffinity(some)
            .nodeAffinity(Selector.none())
            .nodeAffinity(Selector.any())
            .preferNodes(some, 5)
            .toleration(Toleration.everything())
            .toleration(Toleration.of(odd, "").withEffect(Taint.Effect.NO_EXECUTE))
            .toleration(Toleration.of("k"))
            .hostPort(HostPort.of(53, "udp", "::1"))
            .podAffinity(
                PodAffinity.awayFrom(some, odd)
                    .withNamespaces(List.of(odd))
                    .withNamespaceSelector(Selector.any())
                    .preferred(9))
            .podAffinity(PodAffinity.beside(some, "zone"))
            .spread(
                Spread.of(some, odd, 2)
                    .withRequired(false)
                    .withMinDomains(3)
                    .withHonorNodeAffinity(false)
                    .withHonorTaints(true))
            .build();
    Gang gang =
        Gang.builder(odd)
            .member(
                Member.of(pod)
                    .withRole(odd)
                    .withEvictable(false)
                    .withSharers(Map.of(odd, odd))
                    .withGroup(odd)
                    .withWithin(odd)
                    .withNear(odd)
                    .withRank(3)
                    .withSegments(Segment.near(4, odd), Segment.within(2, odd)))
            .minMember(2)
            .roleMinimum(odd, 1)
            .priority(4)
            .queue(odd)
            .tenant(odd)
            .pinnedCell(odd)
            .cardType(odd)
            .anyChain(true)
            .within(odd)
            .near(odd)
            .allowedNodes(List.of(odd, "n1"))
            .runtime(Duration.ofMillis(1500))
            .preempts(false)
            .lazyPreemption(true)
            .movable(true)
            .user("ana")
            .exclusive("rack")
            .maxRequeues(3)
            .maxRetries(2)
            .submittedAt(Instant.ofEpochSecond(-5, 7))
            .build();
    assertDiffersInEveryAttribute(
        Pod.class, pod.withGang(GangInfo.of("g", 0)), Pod.builder("p").build());
    assertDiffersInEveryAttribute(Gang.class, gang, Gang.builder("g").build());
    assertDiffersInEveryAttribute(Member.class, gang.members().get(0), Member.of(cards("p", 1)));

    // The order is the one place where a whole gang is shown. Suspended, it is not rejected.
    List<Gang> compared = new ArrayList<>();
    MemoryHost spied =
        new MemoryHost(
            1,
            () ->
                Dispatcher.builder()
                    .order((one, other) -> Collections.addAll(compared, one, other) ? 0 : 1));
    spied.berth.create(gang);
    spied.berth.suspend(odd);
    spied.settle().restart().berth.resume(odd);
    compared.clear();
    spied.status(odd);

    assertThat(compared).containsOnly(gang);
    assertThat(spied.store.values()).allMatch(CharMatcher.inRange('!', '~')::matchesAllOf);
  }

  private static <T> void assertDiffersInEveryAttribute(Class<T> model, T full, T plain)
      throws ReflectiveOperationException {
    for (Method attribute : model.getMethods()) {
      if (Modifier.isAbstract(attribute.getModifiers()) && attribute.getParameterCount() == 0) {
        assertThat(attribute.invoke(full))
            .as(attribute.getName())
            .isNotEqualTo(attribute.invoke(plain));
      }
    }
  }
}
