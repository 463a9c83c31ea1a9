package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.DisruptionBudget;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Budgets that the host enforces itself, and evictions that it calls off. */
class EnforcedBudgetsTest {
  private static DisruptionBudget budget(String name, int allowed) {
    return DisruptionBudget.of(name, "default", Selector.any(), allowed).withEnforced(true);
  }

  @Test
  void owner_takesNoneOfABorrowerUntilTheBudgetAllowsAll() {
    Rig rig = Rig.of(Rig.racks(1, 1).quota("red", "RACK", 1).build());
    rig.run(gang("borrower", 4, 2));
    rig.dispatcher.putBudget(budget("web", 1));

    assertThat(rig.run(gang("owner", 1, 8).tenant("red")).evicted()).isEmpty();
    assertThat(rig.status("owner").reasons())
        .map(Reason::code)
        .contains(ReasonCode.DISRUPTION_BUDGET);

    rig.dispatcher.putBudget(budget("web", 4));
    assertThat(rig.run().evicted()).hasSize(4);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void podUnderTwoBudgets_staysOnlyIfTheyAreEnforced(boolean enforced) {
    Rig rig = Rig.of(Rig.node("n", 8)).run(gang("low", 1, 8));
    rig.dispatcher.putBudget(budget("one", 1).withEnforced(enforced));
    rig.dispatcher.putBudget(budget("two", 1).withEnforced(enforced));
    assertThat(rig.run(gang("urgent", 1, 8).priority(9)).evicted()).hasSize(enforced ? 0 : 1);
  }

  @Test
  void exemptPod_isNotCounted() {
    Rig rig = Rig.of(Rig.node("n", 8)).run(gang("low", 2, 4));
    rig.dispatcher.putBudget(budget("web", 1));
    assertThat(rig.run(gang("urgent", 1, 8).priority(9)).evicted()).isEmpty();
    rig.dispatcher.putBudget(budget("web", 1).withExempt(List.of("low-1")));
    assertThat(rig.run().evicted()).hasSize(2);
  }

  @Test
  void calledOffVictim_mayBeChosenAgainAtOnce_unlessItsGangWasRefused() {
    Rig rig = Rig.of(Rig.node("n", 8)).run(gang("low", 2, 4));
    rig.run(gang("urgent", 1, 8).priority(9)).evicted().forEach(rig.dispatcher::evictionCalledOff);
    assertThat(rig.run().evicted()).hasSize(2);

    rig.dispatcher.evictionRefused("low-0");
    rig.dispatcher.evictionCalledOff("low-1");
    assertThat(rig.run().evicted()).isEmpty();
  }

  @Test
  void refusedVictim_mayBeChosenAgainOnceThatIsAllowed() {
    Rig rig = Rig.of(Rig.node("n", 8)).run(gang("low", 2, 4));
    rig.run(gang("urgent", 1, 8).priority(9)).evicted().forEach(rig.dispatcher::evictionRefused);
    assertThat(rig.run().evicted()).isEmpty();

    rig.dispatcher.evictionAllowed("low-0");
    assertThat(rig.run().evicted()).hasSize(2);
  }
}
