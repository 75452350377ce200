"""ScaleVLN's pre-training: wz0919/ScaleVLN. It has DUET's loader, and a config of its own."""

from pathgen.trainers.duet_pretrain import DuetPretrain


class ScaleVlnPretrain(DuetPretrain):
    goes = "VLN-DUET/datasets/R2R/annotations/pretrain_map/{file} in ScaleVLN"
    then = (
        'add "../datasets/R2R/annotations/pretrain_map/{file}" to train_traj_files in '
        "VLN-DUET/pretrain_src/config/r2r_pretrain_hm3d+mp3d+gibson_clip-b16.json"
    )

    evaluation = ("pre-training does not navigate, so write the suite with `to=` scalevln",)


TRAINER = ScaleVlnPretrain()
