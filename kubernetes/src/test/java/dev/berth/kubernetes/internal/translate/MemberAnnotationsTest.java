package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Yaml.annotated;
import static dev.berth.kubernetes.internal.translate.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.Member;
import dev.berth.gang.model.Segment;
import io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MemberAnnotationsTest {
  private static final String PLAIN = "containers: [{name: c}]";

  @Test
  void annotations_giveTheMembersTerms() {
    Member member =
        translate(
                annotated(
                    PLAIN,
                    Keys.MEMBER_WITHIN,
                    "block",
                    Keys.MEMBER_NEAR,
                    "row",
                    Keys.MEMBER_GROUP,
                    "replica",
                    Keys.SEGMENTS,
                    "16 within row, 4 near example.com/rack",
                    Keys.RANK,
                    "5"))
            .member();

    assertThat(member)
        .isEqualTo(
            Member.of(member.pod())
                .withWithin("block")
                .withNear("row")
                .withGroup("replica")
                .withRank(5)
                .withSegments(Segment.within(16, "row"), Segment.near(4, "example.com/rack")));
  }

  @ParameterizedTest
  @ValueSource(strings = {Keys.COMPLETION_INDEX, Keys.POD_INDEX})
  void rank_isTheControllersIndexWithItsOffset_unlessStated(String label) {
    Pod pod = annotated(PLAIN, Keys.RANK_OFFSET, "1");
    pod.getMetadata().getLabels().put(label, "2");
    assertThat(translate(pod).member().rank()).hasValue(3);

    pod.getMetadata().getAnnotations().put(Keys.RANK, "0");
    assertThat(translate(pod).member().rank()).hasValue(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "segments|4|\"4\"; use sizes and levels",
        "segments|0 within rack|size is 0; use 1 to",
        "segments|4 within row, 3 within rack|segments of 3 do not divide those of 4",
        "member-within|' '|use a name",
        "rank|-1|\"-1\"; use a whole number",
        "rank-offset|1|completionMode Indexed",
        "movable|yes|\"yes\"; use \"true\"",
        "movable|true|add berth.dev/gang"
      })
  void badValue_isRefusedWithItsKeyAndTheRemedy(String key, String value, String message) {
    assertThat(
            translate(annotated(PLAIN, Keys.PREFIX + key, value)).refusal().orElseThrow().message())
        .startsWith(Keys.PREFIX + key)
        .contains(message);
  }
}
